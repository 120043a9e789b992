description: "Besson's thesis (2019), problems 3 and 5: five policies on Yahoo! click rates"
env: [yahoo_cao, yahoo_liu]
runs: 40
policy:
  - kl_ucb
  - thompson
  - sw_klucb: {changes: env}
  # Its own paper's share, sqrt(L / T * ln(T / L))
  - cusum_klucb: {only: [yahoo_cao], changes: env, explore: 0.0275}
  - cusum_klucb: {only: [yahoo_liu], changes: env, explore: 0.1494}
  - glr_klucb: {changes: env, clock: restart, level_scale: 3.0}
