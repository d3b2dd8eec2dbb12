# The namespace in which Bulkhead makes its pods. Keep nothing else in it:
# whoever may make a pod here can read the secrets and claims that are here.
apiVersion: v1
kind: Namespace
metadata:
  name: bulkhead
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/enforce-version: latest
