description: "Greedy, from optimistic initial values"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.greedy:optimistic
initial: 1.0
initial_pulls: 10.0
_search_:
  initial: tag(log,interval(0.02,3))
  initial_pulls: tag(log,interval(0.1,300))
