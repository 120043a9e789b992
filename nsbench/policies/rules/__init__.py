"""Rules choose an arm from what a memory has tallied."""
