# The scoring pods' account. Bind your cloud's role to it, with an annotation such as
# eks.amazonaws.com/role-arn. It has no rights in Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scd-ray
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scd-ray-scheduler
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scd-ray-scheduler
rules:
  - apiGroups: [ray.io]
    resources: [rayjobs]
    verbs: [create, get, list, watch]
  - apiGroups: [ray.io]
    resources: [rayjobs]
    resourceNames: [scd-ray-score]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scd-ray-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scd-ray-scheduler}
subjects:
  - {kind: ServiceAccount, name: scd-ray-scheduler}
