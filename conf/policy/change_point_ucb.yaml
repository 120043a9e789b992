description: "UCB that restarts an arm when its recent mean shifts"
target: .compose:Composed
parts:
  detector: .detectors:mean_shift
  memory: .restarts:restarted
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: round
window: 100
threshold: 0.3
restart: per_arm
