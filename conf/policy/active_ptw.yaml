description: "Thompson sampling under a prior over dyadic partitions of time (ActivePTW)"
target: .literature.active_ptw:active_ptw
depth: 30
forced_exploration: false
_search_:
  depth: interval(8,30)
  forced_exploration: [false, true]
  beta_prior: tag(log,interval(0.01,100))
  cut_scale: tag(log,interval(1e-6,10))
  sharpness: tag(log,interval(0.5,300))
