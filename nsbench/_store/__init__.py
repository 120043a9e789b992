"""The result cache and output folders."""
