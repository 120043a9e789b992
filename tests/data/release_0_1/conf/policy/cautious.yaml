target: .restarts:exploring
parts:
  detector: .split_tests:glr
  memory: .restarts:restarted
  rule: mine.py:Cautious
delta: 0.1
test_every: 1
restart: global
explore: 0.1
changes: 4
told: nothing much
label: careful
