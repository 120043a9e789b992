defaults: [uep, _self_]
predictor: mine.py:Last
