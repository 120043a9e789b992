"""Policies. They know nothing of configs, files or environments; see docs/development.md."""
