# Generated from config/ by `make generate`. Do not edit.
apiVersion: console.openshift.io/v1
kind: ConsoleYAMLSample
metadata:
  name: katagate-preview
spec:
  description: Probes and lists every worker, and reboots none until paused is set
    to false.
  targetResource:
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
  title: Preview without a reboot
  yaml: |
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
    metadata:
      name: kata
    spec:
      rollout:
        paused: true
