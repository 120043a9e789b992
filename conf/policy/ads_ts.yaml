description: "Thompson sampling on a window that ADWIN shrinks for all arms"
target: .compose:Composed
parts:
  detector: .split_tests:adwin
  memory: .restarts:shrinking
  rule: .rules.thompson:beta_sampler
prior: 1.0
delta: 0.001
restart: global
_search_:
  prior: tag(log,interval(0.01,100))
  delta: tag(logit,interval(1e-12,0.99))
  restart: [per_arm, global]
  sharpness: tag(log,interval(0.5,300))
