"""Published policies that are more than a memory under a rule, one to a module."""
