description: "4 counters' shares of Melbourne's pedestrians, by hour over 16 weeks"
defaults: [table, _self_]
path: bundled:melbourne_hourly.csv
index: time
traffic: traffic
horizon: 50000
