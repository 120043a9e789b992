"""An experiment runner for non-stationary multi-armed bandits."""
