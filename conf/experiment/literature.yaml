description: "Later policies, at the settings and on the problems for which others have figures"
env: [piecewise_1, piecewise_2, baudry]
runs: 100
policy:
  - active_ptw: {only: [piecewise_1, piecewise_2], sweep: {forced_exploration: [false, true]}}
  - eff_raw_ucb: {only: [piecewise_1, piecewise_2]}
  - changepoint_ts: {only: [piecewise_1, piecewise_2], changes: env, sweep: {per_arm: [false, true]}}
  - master: {only: [piecewise_1, piecewise_2]}
  - sw_lb_sda: {changes: env}  # A window of 206, and of 429 on baudry
  - beta_swts: {only: [baudry], changes: env}
  - discounted_ts: {only: [baudry], changes: env}
  - sw_klucb: {only: [baudry], changes: env, clock: round}
  - exp3s: {only: [baudry], changes: env}
