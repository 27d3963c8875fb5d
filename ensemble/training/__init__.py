"""Making the learned estimator's weights. `training.py` is the place to start."""
