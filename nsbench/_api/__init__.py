"""The functions that users call from Python."""
