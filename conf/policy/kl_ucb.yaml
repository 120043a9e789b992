description: "The highest mean that the Bernoulli KL divergence allows"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.kl_ucb:kl_ucb
c: 0.0
clock: round
_search_:
  c: interval(0,3)
  level_scale: tag(log,interval(0.003,4))
