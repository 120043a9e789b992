description: "Thompson sampling with Beta posteriors"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.thompson:beta_sampler
prior: 1.0
_search_:
  prior: tag(log,interval(0.01,100))
  sharpness: tag(log,interval(0.5,300))
