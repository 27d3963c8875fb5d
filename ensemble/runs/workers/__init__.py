"""Getting fits done: their order, time limits and progress, on threads or in child processes."""
