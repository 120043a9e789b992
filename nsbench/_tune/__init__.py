"""nsbench tune: picks settings on tuning seeds, and reports them on others beside the defaults."""
