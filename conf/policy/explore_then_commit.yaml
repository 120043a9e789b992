description: "The arms in turn, then the best for good"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.greedy:explore_then_commit
rounds: auto
_search_:
  rounds: tag(log,interval(1,${env.horizon}))
