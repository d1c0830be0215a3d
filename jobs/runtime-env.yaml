# scd-ray itself comes with the cluster's image (cluster/Dockerfile). Put no credentials here:
# anyone who can list the cluster's jobs can read their runtime environments.
env_vars:
  # Ray reserves one core for each worker, but tells only OpenMP.
  TF_NUM_INTRAOP_THREADS: "1"
  TF_NUM_INTEROP_THREADS: "1"
  OPENBLAS_NUM_THREADS: "1"
  # Each of the threads that wait for S3 would otherwise keep a heap of its own.
  MALLOC_ARENA_MAX: "2"
  # A log is read while the job runs.
  PYTHONUNBUFFERED: "1"
