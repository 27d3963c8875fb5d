#!/usr/bin/env bash
# Run discovery through the Dask Kubernetes operator: IMAGE=... deployments/kubernetes.sh DATA --out DIR
# Build IMAGE from deployments/Dockerfile, at the same commit as the driver. Not run by us.
# The operator's own pod spec starts commands that `distributed` no longer ships, so we bring ours.
set -euo pipefail
name=causal-ensemble-$(date +%s)-$RANDOM  # runs with one name would share a cluster
spec=$(<"$(dirname "$0")/kubernetes.json")
spec=${spec//@NAME@/$name}
spec=${spec//@IMAGE@/${IMAGE:?name the worker image}}
exec causal-ensemble discover "$@" --workers "${WORKERS:-16}" \
  --cluster-class dask_kubernetes.operator.KubeCluster --cluster-options "{\"custom_cluster_spec\": $spec}"
