description: "Thompson sampling under a prior over dyadic partitions of time (ActivePTW)"
target: .literature.active_ptw:active_ptw
depth: 30
forced_exploration: false
_search_:
  depth: interval(8,30)
  forced_exploration: [false, true]
