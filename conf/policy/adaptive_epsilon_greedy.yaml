description: "Epsilon-greedy whose epsilon decays"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.greedy:decaying_epsilon_greedy
epsilon: 0.5
decay: 0.995
floor: 0.01
try_all_first: true
_search_:
  epsilon: tag(log,interval(0.01,1))
  decay: tag(logit,interval(0.9,0.99999))
  floor: tag(log,interval(0.00001,0.3))
