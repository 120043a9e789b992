description: "Exp3 whose weights are mixed, so that it can follow switches"
target: .exponential:exp3s
explore: auto
mixing: auto
changes: 4
