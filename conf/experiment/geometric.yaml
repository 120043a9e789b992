description: "MASTER against QCD+, from frequent changes to rare ones (Gerogiannis, Huang and Veeravalli 2025)"
env:
  - geometric: {sweep: {xi: [0.3, 0.4, 0.5, 0.6, 0.7, 0.8]}}
runs: 40
policy: [master, qcd_plus]
