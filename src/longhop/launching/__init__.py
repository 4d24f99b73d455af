"""Running jobs: in this process, in processes of their own, or through Slurm."""
