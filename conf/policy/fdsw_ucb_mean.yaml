description: "FDSW-UCB on the mean of its two scores"
defaults: [fdsw_ucb, _self_]
aggregate: mean
