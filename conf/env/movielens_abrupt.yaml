description: "MovieLens-1M ratings by 9 user clusters, with four abrupt swaps"
defaults: [movielens_stationary, _self_]
drift: abrupt
