# Generated from config/ by `make generate`. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: katagate
spec:
  endpoints:
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: katagate-metrics.openshift-sandboxed-containers-operator.svc
  selector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/name: katagate
