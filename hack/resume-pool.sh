#!/usr/bin/env bash
# Usage: hack/resume-pool.sh
#
# Lifts katagate's pause of the pool kata-oc, once the operator is removed. It fails,
# and changes nothing, if the MCO would then update a node. It is "katagate resume-pool"
# for "make undeploy", which has only KUBECTL.
set -euo pipefail

read -ra kubectl <<<"${KUBECTL:-kubectl}"
key=kataconfiguration.openshift.io
annotations=".metadata.annotations.${key//./\\.}"

# A hosted cluster may serve the MCO's group without its pools.
pools_crd=$("${kubectl[@]}" get crd machineconfigpools.machineconfiguration.openshift.io --ignore-not-found -o name)
[[ -n $pools_crd ]] || exit 0

# One read, so that the resource version vouches for all of it.
fields="{.metadata.resourceVersion}|{.spec.paused}|{.spec.configuration.name}|{.status.configuration.name}"
fields+="|{.status.machineCount}|{.status.updatedMachineCount}|{$annotations/paused-by}|{$annotations/memory}"
pool=$("${kubectl[@]}" get machineconfigpool kata-oc --ignore-not-found -o "jsonpath=$fields")
IFS='|' read -r version paused target complete nodes updated paused_by memory <<<"$pool"
[[ $paused == true && -n $paused_by ]] || exit 0

if [[ $target != "$complete" || ${nodes:-0} != "${updated:-0}" ]]; then
	cat >&2 <<'TEXT'
The operator is removed, but the pool kata-oc stays paused, because it holds an update that katagate has not proven.
Until it is resumed, its nodes get no config and no cluster upgrade. Install katagate again, or let the update reach
every node unchecked with:

  oc patch machineconfigpool kata-oc --type merge -p '{"spec":{"paused":false}}'

TEXT
	exit 1
fi

# A later install would take an admin's pause for the one that the pool remembers.
quoted_memory=$(sed -E 's/"pausedSince":"[^"]*",|,?"pausedSince":"[^"]*"//; s/["\\]/\\&/g' <<<"${memory:-"{}"}")
"${kubectl[@]}" patch machineconfigpool kata-oc --type merge -p "{
	\"metadata\": {\"resourceVersion\": \"$version\", \"annotations\": {\"$key/paused-by\": null, \"$key/memory\": \"$quoted_memory\"}},
	\"spec\": {\"paused\": false}
}"
