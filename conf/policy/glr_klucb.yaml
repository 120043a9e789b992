description: "KL-UCB restarted by a likelihood-ratio test, with forced exploration"
target: .restarts:exploring
parts:
  detector: .split_tests:glr
  memory: .restarts:restarted
  rule: .rules.kl_ucb:kl_ucb
c: 0.0
clock: memory
delta: auto
test_every: 10
restart: per_arm  # or global
explore: auto
changes: 4
