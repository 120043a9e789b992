description: "UCB whose bonus ends after T / K pulls"
target: .compose:Composed
parts:
  memory: .memories:all_history
  rule: .rules.ucb:moss
_search_:
  bonus_scale: tag(log,interval(0.01,3))
