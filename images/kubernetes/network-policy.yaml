# No rule, so nothing comes in or goes out. Exec sessions do not use a pod's network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: bulkhead
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
