# Room for ten sessions at the default sizes, all starting at once.
# A session has one pod, and for its first seconds a second, tiny one.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: sessions
  namespace: bulkhead
spec:
  hard:
    pods: "20"
    requests.cpu: "4"
    requests.memory: 8Gi
    limits.memory: 160Gi
