description: "A Thompson sampler for each hour of the day; needs a clock"
target: .hourly:hourly_thompson
prior: 1.0
sharpness: 1.0
gamma: 1.0  # under 1, each hour forgets its older rewards
_search_:
  prior: tag(log,interval(0.01,100))
  gamma: tag(logit,interval(0.3,0.9999999))
  sharpness: tag(log,interval(0.5,300))
