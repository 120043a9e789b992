description: "MovieLens-1M ratings by 9 user clusters, with two gradual swaps"
defaults: [movielens_stationary, _self_]
drift: gradual
