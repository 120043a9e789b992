description: "Thompson sampling on a Kalman filter, for a model of the drift"
target: .literature.predictive:kalman_ts
told: {a model of the drift: [level, persistence, step, sigma]}
level: auto
persistence: auto
step: auto
sigma: auto
