"""nsbench reproduce: published results recomputed, compared and tested."""
