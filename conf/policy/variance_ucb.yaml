description: "UCB-V: a bonus that scales with the sample variance"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.ucb:ucb_v
zeta: 1.2
c: 1.0
_search_:
  zeta: tag(log,interval(0.01,3))
  c: tag(log,interval(0.003,3))
  variance_floor: tag(log,interval(0.00001,0.25))
