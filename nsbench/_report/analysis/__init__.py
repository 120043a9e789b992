"""From stored results to statistics. Nothing here draws or formats."""
