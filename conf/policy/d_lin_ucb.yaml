description: "lin_ucb on discounted rewards; needs a context"
target: .linear.policy:linear_policy
parts:
  design: .linear.ridge:design
  memory: .linear.memories:discounted
  rule: .linear.rules:ucb
told:
  the length of the weights' path: [path_length]
alpha: 1.0
ridge: 0.1
intercept: auto
sigma: 1.0
delta: 0.01
gamma: auto
path_length: auto
_search_:
  alpha: tag(log,interval(0.003,2))
  ridge: tag(log,interval(0.01,10))
  intercept: [auto, true]
  gamma: tag(logit,interval(0.9,0.99999))
