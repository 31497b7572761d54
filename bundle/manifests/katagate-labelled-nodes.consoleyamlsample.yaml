# Generated from config/ by `make generate`. Do not edit.
apiVersion: console.openshift.io/v1
kind: ConsoleYAMLSample
metadata:
  name: katagate-labelled-nodes
spec:
  description: Installs Kata on the workers labelled kata=true. Each reboots once,
    one at a time.
  targetResource:
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
  title: Labelled workers
  yaml: |
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
    metadata:
      name: kata
    spec:
      kataConfigPoolSelector:
        matchLabels:
          kata: "true"
