description: "Chapter 6 of Besson's thesis (2019): seven policies on two piecewise-stationary problems"
env: [piecewise_1, piecewise_2]
runs: 1000
policy:
  - restart_oracle: {forgets: played, clock: round}  # As in the thesis's code, like the level of glr_klucb
  - kl_ucb
  - thompson
  - exp3s: {changes: env}
  - sw_klucb: {window: 206}
  - cusum_klucb: {changes: env, explore: 0.0755}  # Its own paper's share, sqrt(L / T * ln(T / L))
  - glr_klucb: {changes: env, clock: restart, level_scale: 3.0}
