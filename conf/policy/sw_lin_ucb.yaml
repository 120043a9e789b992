description: "lin_ucb on a sliding window; needs a context"
target: .linear.policy:linear_policy
parts:
  design: .linear.ridge:design
  memory: .linear.memories:sliding_window
  rule: .linear.rules:window_ucb
told:
  the length of the weights' path: [path_length]
alpha: 1.0
ridge: 0.1
intercept: auto
sigma: 1.0
delta: 0.01
window: auto
path_length: auto
_search_:
  alpha: tag(log,interval(0.003,2))
  ridge: tag(log,interval(0.01,10))
  intercept: [auto, true]
  window: tag(log,interval(10,${env.horizon}))
