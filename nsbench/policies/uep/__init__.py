"""UEP: a window estimator mixed with a forecaster."""
