#!/bin/bash
# Takes the arguments of `longhop train`, whose environment must be active. Fetch the data first.
#
#   longhop prepare experiment=zinc/gps
#   sbatch --partition=gpu --ntasks-per-node=4 --gres=gpu:4 scripts/train.sbatch experiment=zinc/gps
#   sbatch --partition=gpu --array=0-3 scripts/train.sbatch experiment=zinc/gps   # seeds 0 to 3
#
#SBATCH --job-name=longhop
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --open-mode=append
# On this signal longhop requeues its job, which then goes on from the last saved epoch.
#SBATCH --signal=USR2@60
#SBATCH --requeue
set -euo pipefail

# --wait ends ranks that would wait for a failed one. Later settings replace earlier ones.
exec srun --wait=60 --cpus-per-task="$SLURM_CPUS_PER_TASK" longhop train \
    "trainer.devices=$SLURM_NTASKS_PER_NODE" "trainer.num_nodes=$SLURM_JOB_NUM_NODES" \
    ${SLURM_ARRAY_TASK_ID:+"seed=$SLURM_ARRAY_TASK_ID"} "$@"
