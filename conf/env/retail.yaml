description: "The share of a shop's baskets that hold each of 12 products, by week over 2 years"
defaults: [table, _self_]
path: bundled:retail.csv
index: time
traffic: traffic
horizon: 50000
