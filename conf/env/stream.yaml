description: "Your own labelled table, a row per round; set env.path and env.label"
target: .streams:Stream
reads: stream
runs: 5  # All play the same rows, so they differ only for a policy that draws at random.
path: null
label: null
horizon: null  # null for the number of rows
