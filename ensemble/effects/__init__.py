"""The total effect of one variable on another. The graph chooses the adjustment set, and the data give the size."""
