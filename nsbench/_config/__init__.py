"""From KEY=VALUE overrides to a checked grid of cells."""
