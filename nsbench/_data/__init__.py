"""Readers of users' files, and the bundled data."""
