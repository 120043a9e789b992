description: "Exp3 restarted at fixed intervals"
target: .exponential:rexp3
explore: auto
batch: auto
changes: 4
