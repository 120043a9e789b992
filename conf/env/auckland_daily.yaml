description: "6 counters' shares of Auckland's pedestrians, by day from 2019 to 2023"
defaults: [table, _self_]
path: bundled:auckland_daily.csv
index: time
traffic: traffic
horizon: 50000
