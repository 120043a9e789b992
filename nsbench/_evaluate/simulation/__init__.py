"""What each policy would have earned, in worlds that fit the log."""
