"""From a log to a decision. Workers import `worlds` and `ab_test`, so this file imports nothing."""
