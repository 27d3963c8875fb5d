#!/usr/bin/env bash
# Run discovery through the Dask Kubernetes operator: IMAGE=... deployments/kubernetes.sh DATA --out DIR
# Build IMAGE from deployments/Dockerfile, at the same commit as the driver. Not run by us.
exec causal-ensemble discover "$@" --workers "${WORKERS:-16}" \
  --cluster-class dask_kubernetes.operator.KubeCluster \
  --cluster-options "{\"name\": \"causal-ensemble\", \"image\": \"${IMAGE:?name the worker image}\"}"
