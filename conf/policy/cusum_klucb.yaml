description: "KL-UCB restarted by a CUSUM test, with forced exploration"
target: .restarts:exploring
parts:
  detector: .detectors:cusum
  memory: .restarts:restarted
  rule: .rules.kl_ucb:kl_ucb
c: 0.0
clock: memory
warm_up: 150
tolerance: 0.1
threshold: auto
restart: per_arm
explore: auto
changes: 4
