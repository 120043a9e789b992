"""Published results recomputed, compared and tested."""
