# prefect work-pool create causal-ensemble --type process
# DATA=... OUT=... SUITE=... prefect deploy --all --prefect-file deployments/prefect.yaml
# prefect worker start --pool causal-ensemble
#
# Deployed runs start in a temporary folder, so DATA, OUT and SUITE must be absolute paths or URLs.
name: causal-ensemble

# The flows come from the package that is installed beside the worker.
pull: []

definitions:
  pool: &pool
    name: causal-ensemble
  # Two runs on one history would each miss the other's result.
  one_at_a_time: &one_at_a_time
    limit: 1
    collision_strategy: CANCEL_NEW

deployments:
  - name: daily
    description: Discover the graph again, and report drift from the last run.
    entrypoint: causal_ensemble.flows.discovery.discover
    work_pool: *pool
    concurrency_limit: *one_at_a_time
    schedules:
      - cron: "0 6 * * *"
        timezone: UTC
    parameters:
      data: "{{ $DATA }}"
      out: "{{ $OUT }}/history"
      keep_history: true

  - name: weekly
    description: The voting paper's Table 1.
    entrypoint: causal_ensemble.flows.experiments.benchmark
    work_pool: *pool
    concurrency_limit: *one_at_a_time
    schedules:
      - cron: "0 2 * * 0"
        timezone: UTC
    parameters:
      data: "{{ $SUITE }}"
      out: "{{ $OUT }}/benchmark"
