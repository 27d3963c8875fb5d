"""Prefect tasks, the Dask fan-out and the cache."""
