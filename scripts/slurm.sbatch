#!/usr/bin/env bash
#SBATCH --job-name=lagbandit
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=B:TERM@60
#
# Runs a sweep on a Ray cluster made of the job's nodes. Submit it with lagbandit's environment active:
#
#   sbatch scripts/slurm.sbatch study=leaderboard out=/shared/results/leaderboard
#
# A job that is requeued or submitted again resumes the sweep. The nodes have JOIN_SECONDS (120) to join.
set -euo pipefail

mapfile -t hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
resolve() { "$@" | awk 'NR == 1 { print $1 }'; }

# SLURM's NodeAddr is an address or a name. Debian resolves a machine's own name to 127.0.1.1, which no other
# node can reach, so then the last node is asked.
address_of() {
  local name address
  name=$(scontrol show node "$1" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
  address=$(resolve getent ahostsv4 "${name:=$1}")
  if [[ $address == 127.* && $address != "$name" && $1 != "${hosts[-1]}" ]]; then
    address=$(resolve srun --nodes=1 --ntasks=1 --nodelist="${hosts[-1]}" getent ahostsv4 "$name")
  fi
  echo "${address:?SLURM gives $1 the address $name, which does not resolve}"
}

head=$(address_of "${hosts[0]}") # this script runs on the first node
port=$((20000 + SLURM_JOB_ID % 10000))

RAY_AUTH_TOKEN=$(python -c "import secrets; print(secrets.token_hex(32))")
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S=0

steps=()
node() {
  srun --nodes=1 --ntasks=1 --nodelist="$1" --cpu-bind=none \
    python -m lagbandit.sweep.node --node-ip-address="$2" "${@:3}" &
  steps+=($!)
}
trap 'kill "${steps[@]}" 2>/dev/null || true; wait' EXIT

node "${hosts[0]}" "$head" --head --port="$port"
until (: <"/dev/tcp/$head/$port") 2>/dev/null; do
  kill -0 "${steps[0]}" # gives up if the head has died
  sleep 2
done
for host in "${hosts[@]:1}"; do
  node "$host" "$(address_of "$host")" --address="$head:$port"
done

joined=$(python -m lagbandit.sweep.census "$head:$port" "${#hosts[@]}" "${JOIN_SECONDS:-120}")
echo "$joined of ${#hosts[@]} nodes have joined the cluster at $head:$port." >&2
if ((joined < 2 && ${#hosts[@]} > 1)); then
  echo "No other node could join. Check that they can reach $head, the NodeAddr of ${hosts[0]}." >&2
  exit 2
fi

# A late node is used when it joins. SIGTERM is passed on, so that finished cells are kept.
python -m lagbandit run cluster=attach cluster.address="$head:$port" "$@" &
driver=$!
trap 'kill "$driver"; wait "$driver"' TERM
wait "$driver"
