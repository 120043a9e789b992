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
_search_:
  alpha: tag(log,interval(0.01,3))
  tolerance: tag(log,interval(0.003,0.5))
  threshold: tag(log,interval(0.1,300))
  explore: tag(log,interval(0.0001,0.5))
  restart: [per_arm, global]
