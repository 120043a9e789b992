description: "The UEP paper's Table 4: UEP and 22 baselines on its five environments"
note: >-
  The paper gives almost no settings. UEP's constants and the baselines' settings were fitted to its
  tables, one setting for all environments, so a match shows a recovered setting and is not an independent
  confirmation. Only adaptive_greedy, ads_ts and adr_ts keep their defaults: their published rows equal
  uniform play.
env: [static, smooth, abrupt, high_freq, balanced]
policy:
  - uep
  # Recovered: every cell matches.
  - ucb1
  - moss
  - kl_ucb: {c: 3.0}
  - sw_ucb: {window: 150, per_arm: true, clock: round}
  - discounted_ucb: {gamma: 0.995, clock: round}
  - explore_then_commit: {rounds: 50}
  - adaptive_epsilon_greedy
  - beta_swts: {window: 100, per_arm: true}
  - gamma_swgts: {window: 100, per_arm: true}
  - gradient_bandit
  - exp3: {explore: 0.1, rate: 0.055}
  - softmax: {temperature: 1.0}
  # The closest of the settings that scripts/fitting/baselines.py tries.
  - variance_ucb: {zeta: 1.0, c: 0.1111111111111111, variance_floor: 0.1}
  - epsilon_greedy: {epsilon: 0.01, try_all_first: false}
  - optimistic_init: {initial: 1.0, initial_pulls: 1.0}
  - change_point_ucb: {alpha: 0.5, window: 20, threshold: 0.1, restart: global, clock: memory}
  - cusum_ucb: {alpha: 1.4142135623730951, warm_up: 30, tolerance: 0.05, threshold: 2.0, explore: 0.0}
  - adaptive_window_ucb: {alpha: 2.0, delta: 0.002, clock: memory}
  - ads_kl_ucb: {c: 3.0}
  # The published rows of these equal uniform play, which no sound setting gives. They keep their defaults.
  - adaptive_greedy
  - ads_ts
  - adr_ts
