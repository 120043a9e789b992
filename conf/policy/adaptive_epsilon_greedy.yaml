description: "Epsilon-greedy whose epsilon decays"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.greedy:decaying_epsilon_greedy
epsilon: 0.5
decay: 0.995
floor: 0.01
try_all_first: true
