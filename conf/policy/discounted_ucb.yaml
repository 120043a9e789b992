description: "UCB on discounted counts"
target: .compose:Composed
parts:
  memory: .memories:discounted
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: memory
gamma: auto
changes: 4
