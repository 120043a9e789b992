description: "Click rates of a few percent, redrawn at random rounds"
target: .families:RareClicks
runs: 25
n_arms: 10
horizon: 50000
rate: 0.02
changes: 2
share: 0.5  # of the arms that each change redraws
instance: null  # null for a new problem with each seed
