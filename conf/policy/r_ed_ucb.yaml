description: "UCB on each arm's projected rise, for arms that improve as they are pulled"
target: .literature.red_ucb:r_ed_ucb
alpha: 4.0
sigma: 0.5
window_share: 0.25
_search_:
  sigma: tag(log,interval(0.0001,1))
  window_share: tag(log,interval(0.01,0.5))
