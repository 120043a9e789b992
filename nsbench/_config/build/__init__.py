"""From the variants to cells, each of which has been built once to check it."""
