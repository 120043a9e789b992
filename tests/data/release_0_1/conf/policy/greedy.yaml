_target_: mine.Greedy
start: 0.9
rate: ${start}
