description: "The share of flights on time from 10 US airports, by day in the first half of 2001"
defaults: [table, _self_]
path: bundled:flights_hubs.csv
index: time
traffic: traffic
horizon: 50000
