description: "Learns the noise, drift and jump rate as it plays; needs no tuning"
target: .auto.policy:auto
# One setting for every environment, fitted by scripts/tune_auto.py. See docs/auto.md.
optimism: 1.2
patience: 0.035
staleness: 2.0
skew: 0.18
recheck: 0.5
drift_odds: 0.7
prior_jumps: 0.2
contagion: 0.1
prior_spread: 0.6
noise_pooling: 6.0
early_noise: 0.25
