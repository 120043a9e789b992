description: "Oracle: KL-UCB that forgets an arm when it changes"
target: .compose:Composed
parts:
  memory: .references:restarted_by_oracle
  rule: .rules.kl_ucb:kl_ucb
told: the change points
c: 0.0
clock: memory
