# Generated from config/ by `make generate`. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: katagate-kata-monitor
spec:
  endpoints:
  - interval: 30s
    port: metrics
    relabelings:
    - action: replace
      sourceLabels:
      - __meta_kubernetes_pod_node_name
      targetLabel: node
  selector:
    matchLabels:
      app.kubernetes.io/component: monitor
      app.kubernetes.io/managed-by: katagate
