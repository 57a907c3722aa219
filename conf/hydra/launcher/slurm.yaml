defaults:
  - submitit_slurm

timeout_min: 240
max_num_timeout: 20 # a job that runs out of time is queued again, and resumes
cpus_per_task: 1
mem_gb: 4 # gives way to mem_per_cpu or mem_per_gpu
