description: "The best mean, or with probability epsilon a random arm"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.greedy:epsilon_greedy
epsilon: 0.1
try_all_first: true
_search_:
  epsilon: tag(log,interval(0.00003,0.5))
