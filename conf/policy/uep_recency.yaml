description: "UEP whose network also sees the last two rewards"
defaults: [uep, _self_]
predictor: ddpm_recency
