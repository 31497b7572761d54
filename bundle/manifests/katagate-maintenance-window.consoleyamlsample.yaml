# Generated from config/ by `make generate`. Do not edit.
apiVersion: console.openshift.io/v1
kind: ConsoleYAMLSample
metadata:
  name: katagate-maintenance-window
spec:
  description: Installs Kata on every worker, starting reboots only inside a weekly
    window.
  targetResource:
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
  title: Weekend nights, a tenth at a time
  yaml: |
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
    metadata:
      name: kata
    spec:
      rollout:
        maxUnavailable: 10%
        windows:
        - days: [Sat, Sun]
          start: "22:00"
          end: "04:00"
          timeZone: Europe/Berlin
