# All that Bulkhead asks of a cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bulkhead-user
  namespace: bulkhead
rules:
  # list is for removing the pods that have expired.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  # A WebSocket begins with a GET. From Kubernetes 1.35 it needs create as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # To see that the pods are cut off.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
---
# Put your people in this group, or name them here.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bulkhead-users
  namespace: bulkhead
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: bulkhead-user
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: bulkhead-users
