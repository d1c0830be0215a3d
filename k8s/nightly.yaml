# Creates the RayJob every night and waits for it. KubeRay's own RayCronJob lets runs overlap.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: scd-ray-nightly
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: scd-ray-scheduler
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile: {type: RuntimeDefault}
          volumes:
            - name: job
              configMap: {name: scd-ray-job}
          # The image has no shell, so each step is a container.
          initContainers:
            - name: clear
              image: &kubectl registry.k8s.io/kubectl:v1.34.1
              args: [delete, rayjob/scd-ray-score, --ignore-not-found, --cascade=foreground]
              securityContext: &unprivileged
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              resources: &small
                requests: {cpu: 50m, memory: 64Mi}
                limits: {cpu: 500m, memory: 256Mi}
            - name: create
              image: *kubectl
              args: [create, --filename=/job/rayjob.yaml]
              volumeMounts:
                - {name: job, mountPath: /job, readOnly: true}
              securityContext: *unprivileged
              resources: *small
            # A RayJob that fails validation neither starts nor ends, so the next step would not.
            - name: start
              image: *kubectl
              args: [wait, rayjob/scd-ray-score, "--for=jsonpath={.status.startTime}", --timeout=10m]
              securityContext: *unprivileged
              resources: *small
            - name: wait
              image: *kubectl
              args: [wait, rayjob/scd-ray-score, "--for=jsonpath={.status.endTime}", --timeout=21h]
              securityContext: *unprivileged
              resources: *small
          containers:
            - name: check
              image: *kubectl
              args: [wait, rayjob/scd-ray-score, "--for=jsonpath={.status.jobStatus}=SUCCEEDED", --timeout=5s]
              securityContext: *unprivileged
              resources: *small
