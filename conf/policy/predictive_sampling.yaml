description: "As kalman_ts, but it explores only for knowledge that will last"
target: .literature.predictive:predictive_sampling
parts:
  sampler: .literature.predictive:kalman_ts
told: {a model of the drift: [level, persistence, step, sigma]}
level: auto
persistence: auto
step: auto
sigma: auto
