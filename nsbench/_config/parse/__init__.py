"""From KEY=VALUE words to values, sweeps and options."""
