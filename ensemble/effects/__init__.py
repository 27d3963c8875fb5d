"""The total effect of one variable on another. The graph chooses what to adjust for, and never decides the size."""
