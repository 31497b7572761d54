# Generated from config/ by `make generate`. Do not edit.
apiVersion: console.openshift.io/v1
kind: ConsoleYAMLSample
metadata:
  name: katagate-external
spec:
  description: For hosted control planes and images that have Kata already. Proves
    and labels nodes, and reboots none.
  targetResource:
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
  title: Another tool installs Kata
  yaml: |
    apiVersion: kataconfiguration.openshift.io/v1
    kind: KataConfig
    metadata:
      name: kata
    spec:
      installer: External
