"""A log as `evaluate` sees it: its rows, times, strata and lifetimes."""
