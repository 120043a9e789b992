description: "UCB on discounted counts"
target: .compose:Composed
parts:
  memory: .memories:discounted
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: memory
gamma: auto
changes: 4
_search_:
  alpha: tag(log,interval(0.003,3))
  gamma: tag(logit,interval(0.8,0.9999999))
