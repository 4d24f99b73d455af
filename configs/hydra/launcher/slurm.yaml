# A Slurm job array; its nodes, tasks and GPUs follow from `trainer`
_target_: hydra_plugins._longhop.Slurm
partition: null
account: null
qos: null
constraint: null
gpu_type: null  # such as a100
cpus_per_task: 1  # for each device; also the number of threads
mem_gb: null  # for each node
timeout_min: 240  # then the job is requeued, and goes on
signal_delay_s: 60  # it stops this long before its limit
array_parallelism: 256
wait: false  # stay until the jobs have ended
setup: []  # shell lines to run first, such as "module load cuda"
additional_parameters: {}  # any other option of sbatch
