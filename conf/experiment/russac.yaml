description: "Russac, Vernade and Cappé (2019): four linear policies on their two problems"
env: [linear_abrupt, linear_slow]
runs: 100
policy:  # As in the paper, those that forget are told the length of the weights' path.
  - lin_ucb
  - sw_lin_ucb: {only: [linear_abrupt], path_length: 5.4142}
  - d_lin_ucb: {only: [linear_abrupt], path_length: 5.4142}
  - weighted_lin_ucb: {only: [linear_abrupt], path_length: 5.4142}
  - sw_lin_ucb: {only: [linear_slow], path_length: 1.5703}
  - d_lin_ucb: {only: [linear_slow], path_length: 1.5703}
  - weighted_lin_ucb: {only: [linear_slow], path_length: 1.5703}
