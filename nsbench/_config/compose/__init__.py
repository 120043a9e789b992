"""From those values and the config files to the variants of each environment and policy."""
