description: "The best mean with a probability that grows with it"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.greedy:adaptive_greedy
c: 1.25
_search_:
  c: tag(log,interval(0.5,200))
