apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [accounts.yaml, nightly.yaml]
configMapGenerator:
  - name: scd-ray-job
    files: [rayjob.yaml]
