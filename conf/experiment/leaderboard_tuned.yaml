# Frozen, as users gate on it.
description: "Superseded by leaderboard_tuned_v2: the leaderboard of nsbench 0.2, which undertuned many baselines"
note: >-
  Labels that end in _tuned were tuned on other problems, and on seeds from 1000. The KL-UCB and Thompson
  policies were tuned without the parameter that scales their exploration, so these results understate them.
  For a comparison, use experiment=leaderboard_tuned_v2.
runs: 8
policy:
  - active_ptw: {depth: 26, forced_exploration: false, label: active_ptw_tuned}
  - adaptive_epsilon_greedy: {epsilon: 0.0369, decay: 0.918, floor: 0.000142, label: adaptive_epsilon_greedy_tuned}
  - adaptive_greedy: {c: 6.2, label: adaptive_greedy_tuned}
  - adaptive_window_ucb: {alpha: 0.149, delta: 1.5e-06, restart: global, label: adaptive_window_ucb_tuned}
  - adr_ts: {prior: 2.62, delta: 6.4e-05, restart: global, label: adr_ts_tuned}
  - ads_kl_ucb: {delta: 1.4e-05, restart: global, label: ads_kl_ucb_tuned}
  - ads_ts: {prior: 9.3, delta: 1.2e-06, restart: global, label: ads_ts_tuned}
  - adswitch: {c1: 0.096, test_scale: 0.96, explore_scale: 0.0121, label: adswitch_tuned}
  - ar2: {persistence: 0.99933, sigma: 0.0037, c1: 0.108, label: ar2_tuned}
  - auto: {optimism: 1.28, recheck: 0.0031, prior_jumps: 0.0135, label: auto_tuned}
  - beta_swts: {prior: 3.7, window: 9888, label: beta_swts_tuned}
  - bob: {alpha: 0.066, block: 36514, sigma: 0.151, label: bob_tuned}
  - change_point_ucb: {alpha: 0.162, window: 1851, threshold: 0.0257, label: change_point_ucb_tuned}
  - changepoint_ts: {hazard: 1.35e-06, per_arm: false, label: changepoint_ts_tuned}
  - cusum_klucb: {warm_up: 245, tolerance: 0.0075, threshold: 0.118, explore: 0.00156, label: cusum_klucb_tuned}
  - cusum_ucb: {alpha: 0.059, warm_up: 101, tolerance: 0.306, threshold: 8.7, explore: 0.00049, label: cusum_ucb_tuned}
  - dab_klucb: {caution: 4.5, explore_scale: 0.91, label: dab_klucb_tuned}
  - discounted_ts: {prior: 9.9, gamma: 0.9999965, label: discounted_ts_tuned}
  - discounted_ucb: {alpha: 0.096, gamma: 0.9999972, label: discounted_ucb_tuned}
  - eff_raw_ucb: {sigma: 0.087, growth: 7.79, label: eff_raw_ucb_tuned}
  - epsilon_greedy: {epsilon: 0.00035, label: epsilon_greedy_tuned}
  - exp3: {explore: 0.047, rate: 0.3, label: exp3_tuned}
  - exp3s: {explore: 0.068, mixing: 2.0e-06, label: exp3s_tuned}
  - explore_then_commit
  - fdsw_ts: {prior: 4.2, gamma: 0.99999867, window: 650, label: fdsw_ts_tuned}
  - fdsw_ucb_adaptive: {alpha: 0.0191, gamma: 0.99999857, window: 9, error_rate: 0.112, label: fdsw_ucb_adaptive_tuned}
  - fdsw_ucb_max: {alpha: 0.131, gamma: 0.9999952, window: 1084, label: fdsw_ucb_max_tuned}
  - fdsw_ucb_mean: {alpha: 0.044, gamma: 0.99999844, window: 58, label: fdsw_ucb_mean_tuned}
  - fdsw_ucb_min: {alpha: 0.039, gamma: 0.97, window: 10798, label: fdsw_ucb_min_tuned}
  - foresight
  - gamma_swgts: {precision: 540.0, window: 29267, label: gamma_swgts_tuned}
  - glr_klucb: {delta: 2.4e-05, explore: 0.00032, restart: global, test_every: 4, label: glr_klucb_tuned}
  - gradient_bandit: {step: 1.76, label: gradient_bandit_tuned}
  - kalman_ts: {persistence: 0.99963, step: 0.0013, sigma: 0.0448, label: kalman_ts_tuned}
  - kl_ucb: {c: 0.03, label: kl_ucb_tuned}
  - m_ucb: {alpha: 0.151, window: 812, threshold: 0.062, explore: 0.000223, label: m_ucb_tuned}
  - master: {alpha: 0.217, test_scale: 0.8, label: master_tuned}
  - moss
  - optimistic_init: {initial: 1.16, initial_pulls: 0.55, label: optimistic_init_tuned}
  - page_hinkley_ucb: {alpha: 0.209, tolerance: 0.057, threshold: 10.1, explore: 0.000116, label: page_hinkley_ucb_tuned}
  - predictive_sampling: {persistence: 0.99963, step: 0.0013, sigma: 0.0448, label: predictive_sampling_tuned}
  - qcd_plus: {alpha: 0.041, caution: 6.2, restart: global, label: qcd_plus_tuned}
  - rexp3: {explore: 0.069, batch: 32906, label: rexp3_tuned}
  - softmax: {temperature: 0.071, label: softmax_tuned}
  - sw_klucb: {window: 7934, label: sw_klucb_tuned}
  - sw_lb_sda: {window: 29762, label: sw_lb_sda_tuned}
  - sw_ucb: {alpha: 0.217, window: 32906, label: sw_ucb_tuned}
  - thompson
  - ucb1: {alpha: 0.039, label: ucb1_tuned}
  - ucb_tuned: {alpha: 0.289, label: ucb_tuned_tuned}
  - uep: {c_w: 370.0, sigma: 0.0108, c_e: 0.072, variance_share: 0.0159, label: uep_tuned}
  - uep_smoothing: {c_w: 370.0, sigma: 0.0108, c_e: 0.072, variance_share: 0.0159, smoothing_rate: 0.0314, label: uep_smoothing_tuned}
  - uniform
  - variance_ucb: {zeta: 0.241, c: 0.087, label: variance_ucb_tuned}
env:
  - switching: {n_arms: 16, horizon: 2900, reward: gaussian, sigma: 0.031, changes: 0, label: switching n_arms=16 horizon=2900 sigma=0.031 changes=0}
  - switching: {n_arms: 27, horizon: 24000, changes: 0, label: switching n_arms=27 horizon=24000 changes=0}
  - switching: {n_arms: 43, horizon: 2300, changes: 0, label: switching n_arms=43 horizon=2300 changes=0}
  - switching: {n_arms: 19, horizon: 24000, reward: gaussian, sigma: 0.034, changes: 0, label: switching n_arms=19 horizon=24000 sigma=0.034 changes=0}
  - switching: {n_arms: 5, horizon: 6100, reward: gaussian, sigma: 0.13, changes: 0, label: switching n_arms=5 horizon=6100 sigma=0.13 changes=0}
  - switching: {n_arms: 10, horizon: 41000, reward: gaussian, sigma: 0.43, changes: 3, share: 0.27, label: switching n_arms=10 horizon=41000 sigma=0.43 changes=3 share=0.27}
  - switching: {n_arms: 11, horizon: 3800, reward: gaussian, sigma: 0.086, changes: 29, share: 0.43, label: switching n_arms=11 horizon=3800 sigma=0.086 changes=29 share=0.43}
  - switching: {n_arms: 3, horizon: 7100, changes: 1, share: 0.14, label: switching n_arms=3 horizon=7100 changes=1 share=0.14}
  - switching: {n_arms: 12, horizon: 5400, reward: gaussian, sigma: 0.08, changes: 8, share: 0.11, label: switching n_arms=12 horizon=5400 sigma=0.08 changes=8 share=0.11}
  - switching: {n_arms: 25, horizon: 11000, changes: 1, share: 0.43, label: switching n_arms=25 horizon=11000 changes=1 share=0.43}
  - random_walk: {n_arms: 5, horizon: 3200, step: 0.00044, label: random_walk n_arms=5 horizon=3200 step=0.00044}
  - random_walk: {n_arms: 15, horizon: 33000, step: 0.00077, label: random_walk n_arms=15 horizon=33000 step=0.00077}
  - random_walk: {n_arms: 4, horizon: 41000, reward: gaussian, sigma: 0.05, step: 0.0013, label: random_walk n_arms=4 horizon=41000 sigma=0.05 step=0.0013}
  - random_walk: {n_arms: 30, horizon: 1900, step: 0.0014, label: random_walk n_arms=30 horizon=1900 step=0.0014}
  - random_walk: {n_arms: 6, horizon: 2200, reward: gaussian, sigma: 0.19, step: 0.0021, label: random_walk n_arms=6 horizon=2200 sigma=0.19 step=0.0021}
  - seasonal: {n_arms: 3, horizon: 2500, period: 0.22, amplitude: 0.061, label: seasonal n_arms=3 horizon=2500 period=0.22 amplitude=0.061}
  - seasonal: {n_arms: 6, horizon: 48000, reward: gaussian, sigma: 0.28, period: 0.61, amplitude: 0.11, label: seasonal n_arms=6 horizon=48000 sigma=0.28 period=0.61 amplitude=0.11}
  - seasonal: {n_arms: 32, horizon: 28000, period: 0.074, amplitude: 0.059, label: seasonal n_arms=32 horizon=28000 period=0.074 amplitude=0.059}
  - seasonal: {n_arms: 7, horizon: 17000, reward: gaussian, sigma: 0.038, period: 0.86, amplitude: 0.16, label: seasonal n_arms=7 horizon=17000 sigma=0.038 period=0.86 amplitude=0.16}
  - seasonal: {n_arms: 19, horizon: 12000, reward: gaussian, sigma: 0.041, period: 0.29, amplitude: 0.29, label: seasonal n_arms=19 horizon=12000 sigma=0.041 period=0.29 amplitude=0.29}
  - rare_clicks: {n_arms: 42, horizon: 7400, rate: 0.093, changes: 3, label: rare_clicks n_arms=42 horizon=7400 rate=0.093 changes=3}
  - rare_clicks: {n_arms: 33, horizon: 3100, rate: 0.03, changes: 2, label: rare_clicks n_arms=33 horizon=3100 rate=0.03 changes=2}
  - rare_clicks: {n_arms: 29, horizon: 4100, rate: 0.041, changes: 1, label: rare_clicks n_arms=29 horizon=4100 rate=0.041 changes=1}
  - rare_clicks: {n_arms: 8, horizon: 37000, rate: 0.011, changes: 3, label: rare_clicks n_arms=8 horizon=37000 rate=0.011 changes=3}
  - rare_clicks: {n_arms: 6, horizon: 4900, rate: 0.028, changes: 0, label: rare_clicks n_arms=6 horizon=4900 rate=0.028 changes=0}
