description: "UCB1-Tuned: UCB with a bound on the variance"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.ucb:ucb_tuned
alpha: 1.0
_search_:
  alpha: tag(log,interval(0.02,3))
