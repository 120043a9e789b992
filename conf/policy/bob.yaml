description: "Sliding-window UCB whose window Exp3 picks for each block (Bandit-over-Bandit)"
target: .literature.bob:bob
parts:
  rule: .rules.ucb:ucb
alpha: 1.4142135623730951
clock: memory
block: auto
sigma: 0.5
