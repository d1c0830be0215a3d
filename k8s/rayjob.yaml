# One scoring run, on a Ray cluster that exists only for it.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  # A fixed name, so that no second run can be created while this one exists.
  name: scd-ray-score
spec:
  entrypoint: scd-ray predict -i s3://my-bucket/documents -o s3://my-bucket/scores --workers 8
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 60
  activeDeadlineSeconds: 72000
  # A second try would find no new failures, and hide those of the first from an alert.
  backoffLimit: 0
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: &unprivileged-pod
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: submitter
          image: &image registry.example.com/scd-ray:0.3.0
          securityContext: &unprivileged
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 200m, memory: 512Mi}
            limits: {cpu: "1", memory: 1Gi}
  rayClusterSpec:
    # The operator makes a token only when it is told both of these.
    rayVersion: "2.61.0"
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"  # the head runs the driver, and no scoring
      template:
        spec:
          # S3 credentials come from this account's cloud role, or else from the Secret.
          serviceAccountName: scd-ray
          securityContext: *unprivileged-pod
          containers:
            - name: head
              image: *image
              envFrom: &credentials
                - secretRef: {name: scd-ray-s3, optional: true}
              securityContext: *unprivileged
              resources:
                requests: {cpu: "1", memory: 6Gi}
                limits: {cpu: "2", memory: 6Gi}
    workerGroupSpecs:
      - groupName: scorers
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            serviceAccountName: scd-ray
            securityContext: *unprivileged-pod
            containers:
              - name: worker
                image: *image
                envFrom: *credentials
                securityContext: *unprivileged
                resources:
                  requests: {cpu: "4", memory: 6Gi}
                  limits: {cpu: "4", memory: 6Gi}
