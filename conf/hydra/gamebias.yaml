# @package _global_
# These choices are made here, and not in config.yaml, because an override in the primary config
# would win over an experiment's.
defaults:
  - override /hydra/launcher: local
  - override /hydra/hydra_logging: none
  - override /hydra/job_logging: none

hydra:
  output_subdir: null
  job:
    name: gamebias
    chdir: false
