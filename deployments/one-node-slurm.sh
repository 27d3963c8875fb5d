#!/usr/bin/env bash
# Check slurm.sh on a Slurm of one node, inside a network namespace of its own.
#   deployments/one-node-slurm.sh DATA --out DIR [OPTIONS OF discover]
# Needs root, dask-jobqueue, and Debian's slurm-wlm and munge.
set -euo pipefail
if [ "${1:-}" != --inside ]; then
  # When the first process of a namespace ends, all the others end with it.
  exec unshare --net --uts --mount --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
hostname localhost
ip link set lo up
# Slurm resolves names only where some interface has an address that is not loopback.
ip link add idle type veth peer name idle-peer
ip address add 10.77.1.1/32 dev idle

(umask 077 && head -c 1024 /dev/urandom >"$work/key")
munged --force --key-file "$work/key" --socket "$work/munge" --pid-file "$work/munge.pid" \
  --log-file "$work/munge.log" --seed-file "$work/seed"
export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=one
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge
StateSaveLocation=$work
SlurmdSpoolDir=$work
SlurmctldPidFile=$work/controller.pid
SlurmdPidFile=$work/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES State=UP
END
echo CgroupPlugin=cgroup/v1 >"$work/cgroup.conf"
slurmctld -L "$work/controller.log"
slurmd -L "$work/node.log"
timeout 60 sh -c 'until sinfo --noheader --format %T | grep -qx idle; do sleep 1; done' || { cat "$work"/*.log; exit 1; }

job='"cores": 1, "memory": "2GB", "interface": "lo", "log_directory": "'$work'"'
env -u PREFECT_API_URL WORKERS=2 JOB="{$job}" "$(dirname "$0")/slurm.sh" "$@"
echo "Slurm ran $(scontrol show jobs | grep -c '^JobId') jobs."
