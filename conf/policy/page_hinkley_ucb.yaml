description: "UCB restarted by a Page-Hinkley test, with forced exploration"
target: .restarts:exploring
parts:
  detector: .detectors:page_hinkley
  memory: .restarts:restarted
  rule: .rules.ucb:ucb
alpha: 1.0
clock: memory
tolerance: 0.1
threshold: auto
restart: per_arm
explore: auto
changes: 4
