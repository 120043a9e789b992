description: "Thompson sampling with Beta posteriors"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.thompson:beta_sampler
prior: 1.0
