description: "The share of 8 airlines' New York flights that are on time, by day in 2013"
defaults: [table, _self_]
path: bundled:flights_nyc.csv
index: time
traffic: traffic
horizon: 50000
