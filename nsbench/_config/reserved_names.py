"""The names of the first release, which a user's config file cannot take.

Later names give way to a user's file, as the file may be older than they are. So this list never grows.
"""

_NAMES = {
    "env": """
        abrupt balanced custom high_freq movielens_abrupt movielens_gradual movielens_stationary obd_abrupt
        obd_gradual obd_stationary piecewise piecewise_1 piecewise_2 pools random_walk rare_clicks seasonal
        smooth static switching table
    """,
    "policy": """
        adaptive_epsilon_greedy adaptive_greedy adaptive_window_ucb adr_ts ads_kl_ucb ads_ts auto
        best_fixed_arm beta_swts change_point_ucb custom cusum_klucb cusum_ucb discounted_ts discounted_ucb
        epsilon_greedy exp3 exp3s explore_then_commit fdsw_ts fdsw_ucb fdsw_ucb_adaptive fdsw_ucb_max
        fdsw_ucb_mean fdsw_ucb_min gamma_swgts glr_klucb gradient_bandit kl_ucb m_ucb moss optimistic_init
        page_hinkley_ucb restart_oracle rexp3 softmax sw_klucb sw_ucb thompson ucb1 ucb_tuned uep uep_recency
        uep_smoothing uniform variance_ucb
    """,
    "experiment": """
        auto_ablation fdsw_datasets fdsw_sensitivity fdsw_windows leaderboard piecewise uep_ablation
        uep_baselines uep_growth uep_predictors uep_trace uep_weights
    """,
}


def is_reserved(group: str, name: str) -> bool:
    return name in _NAMES[group].split()
