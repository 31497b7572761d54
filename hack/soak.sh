#!/usr/bin/env bash
# Usage: hack/soak.sh HISTORIES SHARDS SEED
#
# Checks HISTORIES random histories, split over SHARDS processes. With SEED 0,
# each picks a new seed. A failure prints the seed that repeats it.
set -euo pipefail

if (($# != 3)) || [[ ! $1 =~ ^[1-9][0-9]*$ || ! $2 =~ ^[1-9][0-9]*$ || ! $3 =~ ^(0|[1-9][0-9]*)$ ]]; then
	echo "usage: hack/soak.sh HISTORIES SHARDS SEED, all whole numbers, and only SEED may be 0" >&2
	exit 2
fi
histories=$1 shards=$(($2 < $1 ? $2 : $1)) seed=$3

cd "$(dirname "${BASH_SOURCE[0]}")/../test/model"
work=$(mktemp -d)
trap 'jobs -pr | xargs -r kill; rm -rf "$work"' EXIT
go test -c -vet=off -o "$work/model.test" .

pids=()
for ((shard = 0; shard < shards; shard++)); do
	# Seeds that are close would lead to the same histories. The first shard takes SEED as it is.
	own=$seed
	[[ $seed == 0 ]] || ((shard == 0)) || own=$(printf %u $((seed + (shard << 48))))
	GOMAXPROCS=1 GOGC=400 "$work/model.test" -test.v -test.run RandomHistories \
		-rapid.checks=$(((histories + shard) / shards)) -rapid.seed="$own" &
	pids+=($!)
done

status=0
for pid in "${pids[@]}"; do
	wait "$pid" || status=1
done
exit $status
