description: "Thompson sampling under a posterior on the last change"
target: .literature.changepoint_ts:changepoint_ts
hazard: auto
per_arm: false
hypotheses: 101
changes: 4
_search_:
  hazard: tag(log,interval(1e-9,0.1))
  per_arm: [false, true]
  beta_prior: tag(log,interval(0.01,100))
  sharpness: tag(log,interval(0.5,300))
