"""nsbench evaluate: from a log to a decision. `command.py` takes it through these stages.

log           reads the rows, and finds the strata and the arms' lifetimes
earnings      measures what a journal's own bandit gained
significance  tests whether the arms differ at all
checks        looks for a reason to withhold the verdict
model         draws worlds that fit the log
ranking       finds the best arm in them, and `segment_ranking` that of each segment
simulation    plays the policies in them, and picks one
answer        prints and writes the result
"""
