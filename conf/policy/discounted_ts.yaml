description: "Beta Thompson sampling on discounted counts"
target: .compose:Composed
parts:
  memory: .memories:discounted
  rule: .rules.thompson:beta_sampler
prior: 1.0
gamma: auto
changes: 4
_search_:
  prior: tag(log,interval(0.01,100))
  gamma: tag(logit,interval(0.3,0.9999999))
  sharpness: tag(log,interval(0.5,300))
