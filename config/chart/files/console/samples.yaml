apiVersion: console.openshift.io/v1
kind: ConsoleYAMLSample
metadata:
  name: katagate-preview
spec:
  targetResource: {apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig}
  title: Preview without a reboot
  description: Probes and lists every worker, and reboots none until paused is set to false.
  yaml: |
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
    metadata:
      name: kata
    spec:
      rollout:
        paused: true
---
apiVersion: console.openshift.io/v1
kind: ConsoleYAMLSample
metadata:
  name: katagate-labelled-nodes
spec:
  targetResource: {apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig}
  title: Labelled workers
  description: Installs Kata on the workers labelled kata=true. Each reboots once, one at a time.
  yaml: |
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
    metadata:
      name: kata
    spec:
      kataConfigPoolSelector:
        matchLabels:
          kata: "true"
---
apiVersion: console.openshift.io/v1
kind: ConsoleYAMLSample
metadata:
  name: katagate-maintenance-window
spec:
  targetResource: {apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig}
  title: Weekend nights, a tenth at a time
  description: Installs Kata on every worker, starting reboots only inside a weekly window.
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
---
apiVersion: console.openshift.io/v1
kind: ConsoleYAMLSample
metadata:
  name: katagate-external
spec:
  targetResource: {apiVersion: kataconfiguration.openshift.io/v1, kind: KataConfig}
  title: Another tool installs Kata
  description: For hosted control planes and images that have Kata already. Proves and labels nodes, and reboots none.
  yaml: |
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
    metadata:
      name: kata
    spec:
      installer: External
