description: "Exponential weights for adversarial rewards"
target: .exponential:exp3
explore: auto
rate: auto
