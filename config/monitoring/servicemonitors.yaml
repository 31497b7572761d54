apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: katagate
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: katagate
      app.kubernetes.io/component: operator
  endpoints:
  - port: metrics
    scheme: https
    interval: 30s
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      # Holds the namespace, which neither kustomize nor OLM rewrites here.
      serverName: katagate-metrics.openshift-sandboxed-containers-operator.svc
---
# The operator makes this Service when it runs kata-monitor.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: katagate-kata-monitor
spec:
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: katagate
      app.kubernetes.io/component: monitor
  endpoints:
  - port: metrics
    interval: 30s
    relabelings:
    - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
