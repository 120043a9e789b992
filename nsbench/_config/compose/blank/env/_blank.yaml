# Chosen in place of a real one, to see what a config itself says under 'env'.
