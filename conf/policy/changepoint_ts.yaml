description: "Thompson sampling under a posterior on the last change"
target: .literature.changepoint_ts:changepoint_ts
hazard: auto
per_arm: false
hypotheses: 101
changes: 4
