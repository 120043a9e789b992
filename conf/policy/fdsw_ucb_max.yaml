description: "FDSW-UCB on the higher of its two scores"
defaults: [fdsw_ucb, _self_]
aggregate: max
