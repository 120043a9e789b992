description: "UCB that restarts when a windowed mean shifts, with forced exploration"
target: .restarts:exploring
parts:
  detector: .detectors:mean_shift
  memory: .restarts:restarted
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: memory
window: auto
threshold: auto
restart: global
explore: auto
changes: 4
