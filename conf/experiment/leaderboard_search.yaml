# Written by scripts/benchmarks/leaderboard.py.
description: The problems on which the leaderboard's settings were searched for
runs: 8
policy:
  - auto
env:
  - switching: {n_arms: 11, horizon: 11000, reward: gaussian, sigma: 0.053, changes: 0, label: switching n_arms=11 horizon=11000 sigma=0.053 changes=0}
  - switching: {n_arms: 3, horizon: 38000, reward: gaussian, sigma: 0.18, changes: 0, label: switching n_arms=3 horizon=38000 sigma=0.18 changes=0}
  - switching: {n_arms: 3, horizon: 8100, changes: 0, label: switching n_arms=3 horizon=8100 changes=0}
  - switching: {n_arms: 6, horizon: 11000, changes: 0, label: switching n_arms=6 horizon=11000 changes=0}
  - switching: {n_arms: 14, horizon: 1100, reward: gaussian, sigma: 0.34, changes: 1, share: 0.16, label: switching n_arms=14 horizon=1100 sigma=0.34 changes=1 share=0.16}
  - switching: {n_arms: 6, horizon: 10000, reward: gaussian, sigma: 0.059, changes: 15, share: 0.22, label: switching n_arms=6 horizon=10000 sigma=0.059 changes=15 share=0.22}
  - switching: {n_arms: 5, horizon: 9100, reward: gaussian, sigma: 0.038, changes: 1, share: 0.25, label: switching n_arms=5 horizon=9100 sigma=0.038 changes=1 share=0.25}
  - switching: {n_arms: 4, horizon: 5700, reward: gaussian, sigma: 0.15, changes: 4, share: 0.3, label: switching n_arms=4 horizon=5700 sigma=0.15 changes=4 share=0.3}
  - random_walk: {n_arms: 7, horizon: 4000, step: 0.0015, label: random_walk n_arms=7 horizon=4000 step=0.0015}
  - random_walk: {n_arms: 2, horizon: 24000, step: 0.00069, label: random_walk n_arms=2 horizon=24000 step=0.00069}
  - random_walk: {n_arms: 5, horizon: 21000, reward: gaussian, sigma: 0.34, step: 0.0024, label: random_walk n_arms=5 horizon=21000 sigma=0.34 step=0.0024}
  - random_walk: {n_arms: 38, horizon: 25000, step: 0.0037, label: random_walk n_arms=38 horizon=25000 step=0.0037}
  - seasonal: {n_arms: 4, horizon: 2700, reward: gaussian, sigma: 0.19, period: 0.4, amplitude: 0.22, label: seasonal n_arms=4 horizon=2700 sigma=0.19 period=0.4 amplitude=0.22}
  - seasonal: {n_arms: 3, horizon: 24000, reward: gaussian, sigma: 0.48, period: 0.9, amplitude: 0.29, label: seasonal n_arms=3 horizon=24000 sigma=0.48 period=0.9 amplitude=0.29}
  - seasonal: {n_arms: 26, horizon: 1400, period: 0.14, amplitude: 0.22, label: seasonal n_arms=26 horizon=1400 period=0.14 amplitude=0.22}
  - seasonal: {n_arms: 14, horizon: 5900, period: 0.5, amplitude: 0.15, label: seasonal n_arms=14 horizon=5900 period=0.5 amplitude=0.15}
  - rare_clicks: {n_arms: 2, horizon: 1700, rate: 0.0076, changes: 3, label: rare_clicks n_arms=2 horizon=1700 rate=0.0076 changes=3}
  - rare_clicks: {n_arms: 2, horizon: 3600, rate: 0.0058, changes: 2, label: rare_clicks n_arms=2 horizon=3600 rate=0.0058 changes=2}
  - rare_clicks: {n_arms: 8, horizon: 9900, rate: 0.074, changes: 0, label: rare_clicks n_arms=8 horizon=9900 rate=0.074 changes=0}
  - rare_clicks: {n_arms: 4, horizon: 4700, rate: 0.02, changes: 2, label: rare_clicks n_arms=4 horizon=4700 rate=0.02 changes=2}
