#!/usr/bin/env bash
#SBATCH --job-name=lagbandit
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
#
# Runs any lagbandit command on the job's nodes. Submit it with lagbandit's environment active:
#
#   sbatch --nodes=8 job.sbatch run study=leaderboard out=/shared/results/leaderboard
#
# The command checks its arguments, and only then starts Ray on the nodes. It goes on if a node is lost.
# A minute before the time limit it stores what it has, and the job joins the queue again to resume.
set -u

MOST_RESTARTS=20 # so that work which can never finish within the time limit does not run for ever

# Add your site's `module load` lines here.

: "${SLURM_JOB_ID:?Submit this script with sbatch}"
command=("$@")
if [[ -n ${SLURM_ARRAY_TASK_ID:-} && ${1:-} == run ]]; then # each task of a job array plays its own share
  first=$SLURM_ARRAY_TASK_MIN
  command=(run "part=$((SLURM_ARRAY_TASK_ID - first + 1))/$((SLURM_ARRAY_TASK_MAX - first + 1))" cluster=slurm "${@:2}")
else
  export LAGBANDIT_RELEASE_NODES=1 # the report is drawn after the other nodes have been given back
fi

lagbandit "${command[@]}" &
running=$!

out_of_time=false
trap 'out_of_time=true; kill "$running"' USR1
trap 'kill "$running"' TERM
while kill -0 "$running" 2>/dev/null; do wait "$running"; done # a signal ends `wait` early
wait "$running"
status=$?

if $out_of_time && ((status == 130 || status == 143)); then
  if ((${SLURM_RESTART_COUNT:-0} < MOST_RESTARTS)); then
    echo "The time limit is near. The job joins the queue again, and will resume." >&2
    scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
  else
    echo "The job has run out of time $((MOST_RESTARTS + 1)) times. Submit it again to resume." >&2
  fi
fi
exit "$status"
