description: "Beta Thompson sampling on discounted counts"
target: .compose:Composed
parts:
  memory: .memories:discounted
  rule: .rules.thompson:beta_sampler
prior: 1.0
gamma: auto
changes: 4
