"""Whether the arms differ at all, judged with no model."""
