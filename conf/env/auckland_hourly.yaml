description: "6 counters' shares of Auckland's pedestrians, by hour over 12 weeks"
defaults: [table, _self_]
path: bundled:auckland_hourly.csv
index: time
traffic: traffic
horizon: 50000
