"""Whether the arms differ, and which is best."""
