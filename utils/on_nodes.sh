#!/usr/bin/env bash
# Runs a command once on each node of a Slurm job. utils/slurm.py calls it for --nodes.
#
# Usage: utils/on_nodes.sh COMMAND [ARGUMENT]...
set -u

# The trainers find each other by this name, which has to be new after each pre-emption.
export LEITAI_RUN=$SLURM_JOB_ID.${SLURM_RESTART_COUNT:-0} LEITAI_NODES=$SLURM_JOB_NUM_NODES
# srun would answer SIGTERM by killing its tasks, before they had saved a checkpoint. In a pre-emption Slurm signals
# them itself, and scancel would wait in vain.
trap 'timeout 3 scancel --signal=TERM "$SLURM_JOB_ID" 2>/dev/null' TERM
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" "$@" &
until wait $!; do
  status=$?
  kill -0 $! 2>/dev/null || exit "$status"
done
