#!/usr/bin/env bash
# Check that a run on workers in separate network namespaces equals the local run. Needs root and iproute2.
#   deployments/namespaces.sh DATA [OPTIONS OF discover]
#
# The driver, its Prefect server and the scheduler share one namespace, and each worker has its own, so
# nothing listens on the host's network. Workers cannot reach the Prefect API, which is on the driver's
# loopback, and an empty file system hides the table, the cache and the output from them.
set -euo pipefail
data=$1
shift
work=$(mktemp -d)
hub=ce$$hub
spaces=()
pids=()

clean_up() {
  # Asked politely, a Dask worker whose scheduler ends first may never stop.
  for pid in "${pids[@]}"; do kill -KILL "$pid" 2>/dev/null || true; done
  wait 2>/dev/null
  for space in "${spaces[@]}"; do ip netns delete "$space"; done
  rm -rf "$work"
}
trap clean_up EXIT

add_space() {
  ip netns add "$1"
  spaces+=("$1")
  ip -n "$1" link set lo up
}

add_space "$hub"
ip -n "$hub" link add switch type bridge
ip -n "$hub" address add 10.77.0.1/24 dev switch
ip -n "$hub" link set switch up
ip netns exec "$hub" dask scheduler --host 10.77.0.1 --port 8786 --dashboard-address 127.0.0.1:0 2>"$work/scheduler.log" &
pids+=($!)

mkdir "$work/driver"
table=$work/driver/$(basename "$data")
cp "$data" "$table"
for n in 2 3; do
  space=ce$$worker$n
  add_space "$space"
  ip -n "$hub" link add "port$n" type veth peer name wire netns "$space"
  ip -n "$hub" link set "port$n" master switch up
  ip -n "$space" address add "10.77.0.$n/24" dev wire
  ip -n "$space" link set wire up
  # ip netns exec also gives the command a mount namespace of its own.
  ip netns exec "$space" sh -c 'mount -t tmpfs none "$1" && shift && exec "$@"' sh "$work/driver" \
    dask worker tcp://10.77.0.1:8786 --host "10.77.0.$n" --nthreads 1 --no-nanny --no-dashboard 2>"$work/worker$n.log" &
  pids+=($!)
done
ip netns exec "$hub" python -c 'import distributed; distributed.Client("10.77.0.1:8786", timeout=90).wait_for_workers(2, 90)'

discover() {
  local name=$1
  shift
  ip netns exec "$hub" env -u PREFECT_API_URL causal-ensemble discover "$table" \
    --out "$work/driver/$name" --cache "$work/driver/$name-cache" "$@" >/dev/null
}
discover remote --scheduler tcp://10.77.0.1:8786 "$@"
discover local "$@"
cmp "$work/driver/local/pairs.csv" "$work/driver/remote/pairs.csv"
cmp "$work/driver/local/edges.csv" "$work/driver/remote/edges.csv"
echo "The run across namespaces equals the local run."
