description: "Alternates between the best arm and those that may have overtaken it, for autoregressive means"
target: .literature.ar2:ar2
told: {a model of the drift: [persistence, sigma]}
persistence: auto
sigma: auto
c1: 1.0
