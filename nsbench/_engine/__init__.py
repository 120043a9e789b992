"""Plays a policy on an environment and keeps the score."""
