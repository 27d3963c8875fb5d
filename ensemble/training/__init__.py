"""Rebuilding the learned estimator's weights from the simulator."""
