# Selects worker-0 and worker-1 of reported-cluster.yaml by host name.
# The stray generation and the doubled kataConfigPoolSelector are deliberate:
# people write such files, and oc keeps the last of the two keys.
apiVersion: kataconfiguration.openshift.io/v1
kind: KataConfig
metadata:
  generation: 2
  name: kataconfig
spec:
  checkNodeEligibility: false
  kataConfigPoolSelector: null
  kataMonitorImage: registry.example.com/kata/monitor:1.3.0
  logLevel: debug
  kataConfigPoolSelector:
    matchExpressions:
      - values:
          - worker-0
          - worker-1
        operator: In
        key: kubernetes.io/hostname
