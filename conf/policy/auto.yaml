description: "Learns the noise, drift and jump rate as it plays; needs no tuning"
target: .auto.policy:auto
# One setting for every environment, fitted by scripts/tune_auto.py. See docs/auto.md.
optimism: 1.7
patience: 0.092
staleness: 5.0
skew: 0.43
recheck: 0.2
proof: 3.7
drift_odds: 1.9
prior_jumps: 0.31
contagion: 0.026
prior_spread: 0.17
noise_pooling: 2.0
early_noise: 0.1
