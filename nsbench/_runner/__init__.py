"""Runs a grid on workers."""
