# Generated from config/ by `make generate`. Do not edit.
apiVersion: v1
kind: Service
metadata:
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: katagate-metrics-tls
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: katagate
  name: katagate-metrics
spec:
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
  selector:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: katagate
