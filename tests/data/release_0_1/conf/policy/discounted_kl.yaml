target: .compose:Composed
parts:
  memory: .memories:discounted
  rule: .kl_ucb:kl_ucb
c: 0.0
clock: memory
gamma: auto
changes: 4
