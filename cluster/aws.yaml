# An autoscaling cluster with spot workers, for `ray up`. docs/clusters.md has the steps.
cluster_name: scd-ray
max_workers: 20
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: registry.example.com/scd-ray:0.3.0
  container_name: scd-ray
  # The launcher copies ~/.ray/auth_token into the home that the image declares.
  run_options: [--env, RAY_AUTH_MODE=token]

head_node_type: head
available_node_types:
  head:
    # The driver runs here, so this machine is not a spot one, and takes no scoring.
    resources: {CPU: 0}
    node_config:
      InstanceType: m6a.xlarge
      # The launcher's default role may not pass the workers theirs, so it could start none.
      IamInstanceProfile: {Name: scd-ray-head}
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 140, VolumeType: gp3}
  spot:
    min_workers: 0
    max_workers: 20
    resources: {CPU: 16}
    node_config:
      InstanceType: c6a.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      # A profile of yours that may read the corpus and write the output.
      IamInstanceProfile: {Name: scd-ray-worker}
      BlockDeviceMappings: *disk

# The image has everything, and the launcher's defaults would need PyPI.
setup_commands: []
head_setup_commands: []

head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
