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
# A job that is requeued or submitted again resumes the sweep.
set -euo pipefail

mapfile -t hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
address_of() { getent ahostsv4 "$1" | awk 'NR == 1 { print $1 }'; }
head=$(address_of "${hosts[0]}") # this script runs on the first node
port=$((20000 + SLURM_JOB_ID % 10000))

RAY_AUTH_TOKEN=$(python -c "import secrets; print(secrets.token_hex(32))")
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S=0

steps=()
node() {
  srun --nodes=1 --ntasks=1 --nodelist="$1" --cpu-bind=none \
    python -m lagbandit.sweep.node --node-ip-address="$(address_of "$1")" "${@:2}" &
  steps+=($!)
}
trap 'kill "${steps[@]}" 2>/dev/null || true; wait' EXIT

node "${hosts[0]}" --head --port="$port"
until (: <"/dev/tcp/$head/$port") 2>/dev/null; do
  kill -0 "${steps[0]}" # gives up if the head has died
  sleep 2
done
for host in "${hosts[@]:1}"; do
  node "$host" --address="$head:$port"
done

# Nodes join as they come up. SIGTERM is passed on, so that finished cells are kept.
python -m lagbandit run cluster=attach cluster.address="$head:$port" "$@" &
driver=$!
trap 'kill "$driver"; wait "$driver"' TERM
wait "$driver"
