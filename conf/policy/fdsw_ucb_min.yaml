description: "FDSW-UCB on the lower of its two scores"
defaults: [fdsw_ucb, _self_]
aggregate: min
