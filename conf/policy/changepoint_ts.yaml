description: "Thompson sampling under a posterior on the last change"
target: .literature.changepoint_ts:changepoint_ts
hazard: auto
per_arm: false
hypotheses: 101
changes: 4
_search_:
  hazard: tag(log,interval(0.000001,0.1))
  per_arm: [false, true]
