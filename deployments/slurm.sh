#!/usr/bin/env bash
# Run discovery on SLURM through dask-jobqueue: deployments/slurm.sh DATA --out DIR
# The nodes must see the same Python environment. JOB replaces the options of each job.
usual='{"cores": 4, "processes": 4, "memory": "8GB", "walltime": "02:00:00"}'
exec causal-ensemble discover "$@" --workers "${WORKERS:-16}" \
  --cluster-class dask_jobqueue.SLURMCluster \
  --cluster-options "${JOB:-$usual}"
