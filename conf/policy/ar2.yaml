description: "Alternates between the best arm and those that may have overtaken it, for autoregressive means"
target: .literature.ar2:ar2
told: {a model of the drift: [persistence, sigma]}
persistence: auto
sigma: auto
c1: 1.0
_search_:
  persistence: tag(logit,interval(0.3,0.999999))
  sigma: tag(log,interval(0.001,1))
  c1: tag(log,interval(0.001,100))
