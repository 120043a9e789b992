target: .views:dual_view
parts:
  long: .memories:discounted
  recent: nsbench.policies.memories:sliding_window
  rule: .rules.ucb:ucb
