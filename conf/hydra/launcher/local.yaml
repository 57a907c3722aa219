defaults:
  - joblib

n_jobs: -1 # every core
batch_size: 1
