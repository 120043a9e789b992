description: "Sliding-window UCB whose window Exp3 picks for each block (Bandit-over-Bandit)"
target: .literature.bob:bob
parts:
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: memory
block: auto
sigma: 0.5
_search_:
  alpha: tag(log,interval(0.01,3))
  block: tag(log,interval(20,${env.horizon}))
  sigma: tag(log,interval(0.01,1))
  chooser_scale: tag(log,interval(0.1,1000))
