description: "Learns the noise, drift and jump rate as it plays; needs no tuning"
target: .auto.policy:auto
# One setting for every environment. docs/evidence/auto.md says how it was chosen.
optimism: 1.6
patience: 0.04
staleness: 1.5
skew: 0.25
recheck: 0.25
proof: 3.5
drift_odds: 1.5
prior_jumps: 0.25
contagion: 0.12
prior_spread: 0.12
noise_pooling: 2.0
early_noise: 0.1
_search_:
  optimism: tag(log,interval(0.4,4))
  recheck: tag(log,interval(0.003,3))
  prior_jumps: tag(log,interval(0.003,10))
