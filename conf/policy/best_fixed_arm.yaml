description: "Oracle: the one arm that is best over the whole horizon"
target: .references:best_fixed_arm
told: the means
