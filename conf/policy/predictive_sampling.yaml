description: "As kalman_ts, but it explores only for knowledge that will last"
target: .literature.predictive:predictive_sampling
parts:
  sampler: .literature.predictive:kalman_ts
told: {a model of the drift: [level, persistence, step, sigma]}
level: auto
persistence: auto
step: auto
sigma: auto
_search_:
  persistence: tag(logit,interval(0.3,0.999999))
  step: tag(log,interval(0.00003,0.3))
  sigma: tag(log,interval(0.005,1))
  level: interval(0,1)
