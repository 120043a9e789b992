"""auto_context: a regression for each arm whose weights drift, beside `auto`."""
