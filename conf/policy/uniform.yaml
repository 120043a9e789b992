description: "Every arm with the same probability"
target: .references:Uniform
