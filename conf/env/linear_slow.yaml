description: "Russac et al.'s 50 arms with 2 features each, whose weights turn slowly"
defaults: [linear_abrupt, _self_]
drift: slow
