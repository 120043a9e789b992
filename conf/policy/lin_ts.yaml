description: "Thompson sampling on a ridge regression; needs a context"
target: .linear.policy:linear_policy
parts:
  design: .linear.ridge:design
  memory: .linear.memories:all_history
  rule: .linear.rules:thompson
alpha: 1.0
ridge: 0.1
intercept: auto
_search_:
  alpha: tag(log,interval(0.003,2))
  ridge: tag(log,interval(0.01,10))
  intercept: [auto, true]
