#!/usr/bin/env bash
# Starts a SLURM with the nodes n1 and n2, each with its own network, host name and /mnt, and then waits.
# It changes mounts and networks, so run it only as the first process of new namespaces, as slurm_cluster.py does.
# Usage: slurm_up.sh STATE_FOLDER PATH...; every user gets to read the paths.
set -euo pipefail
[[ $$ == 1 ]] || { echo "This must be the first process of a new namespace." >&2; exit 2; }
state=$1
shift

# A path may lie in a folder that only root can enter. An open folder takes its place, with the paths alone in it.
mount -t tmpfs tmpfs /run
mkdir -m 700 /run/real
mount --rbind / /run/real
for path in "$@"; do
  closed=
  for ((depth = 2; depth < 32; depth++)); do
    above=$(cut -d / -f "1-$depth" <<<"$path")
    [[ $above == "$path" ]] && break
    [[ -z $closed && -d $above && $(stat -c %A "$above") != *[xt] ]] && closed=$above
  done
  [[ -z $closed ]] || mount -t tmpfs -o mode=755 tmpfs "$closed"
  [[ -e $path ]] || { mkdir -p "$path" && mount --bind "/run/real$path" "$path"; }
done

hostname login
ip link set lo up
ip link add lan type bridge
ip addr add 10.77.0.254/24 dev lan
ip link set lan up
mkdir -m 755 /run/munge "$state/saved"
head -c 128 /dev/urandom >"$state/key"
chmod 600 "$state/key"
munged --force --key-file="$state/key" --log-file="$state/munge.log" --seed-file="$state/seed"

cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=$state/saved
SlurmdSpoolDir=$state/spool-%n
SlurmctldPidFile=$state/login.pid
SlurmdPidFile=$state/%n.pid
SlurmctldLogFile=$state/login.log
SlurmdLogFile=$state/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
# A requeued job waits until its old credential has expired, by default for two minutes.
AuthInfo=cred_expire=10
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName=n[1-2] CPUs=1 RealMemory=3000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF

# As on Debian, each node takes its own name for a loopback address.
printf '%s\n' "127.0.0.1 localhost" "10.77.0.254 login" "10.77.0.1 n1" "10.77.0.2 n2" >"$state/hosts"
mount --bind "$state/hosts" /etc/hosts
slurmctld -c
for number in 1 2; do
  node=n$number
  sed "s/10.77.0.$number $node/127.0.1.1 $node/" "$state/hosts" >"$state/hosts-$node"
  ip netns add "$node"
  ip link add "to-$node" type veth peer name lan netns "$node"
  ip link set "to-$node" master lan up
  ip -n "$node" addr add "10.77.0.$number/24" dev lan
  ip -n "$node" link set lan up
  ip -n "$node" link set lo up
  mkdir -m 1777 "$state/mnt-$node"
  nsenter --net="/run/netns/$node" unshare --uts --mount sh -c \
    "hostname $node; mount --bind $state/mnt-$node /mnt; mount --bind $state/hosts-$node /etc/hosts; slurmd -N $node"
done
until [[ $(sinfo --noheader --states=idle --format=%D) == 2 ]]; do sleep 0.5; done
echo "SLURM is up."
while true; do sleep 1; done # the first process must collect those that end
