description: "The mean plus sqrt(2 ln t / n)"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: round
_search_:
  alpha: tag(log,interval(0.01,3))
