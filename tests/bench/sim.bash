#!/usr/bin/env bash
# The simulator's cost: 100,000 jobs on 1,000 nodes, against a tenth of each.
# A run reads the trace and simulates it without Minos and under perfcentric.
set -euo pipefail

jobs=100000
nodes=1000
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
export MINOS_CONF=/dev/null

# usage: make_trace DIVISOR
make_trace() {
	# The gap keeps about two thirds of the GPUs busy at either size.
	minos sim generate --workloads $((jobs / $1)) --gap "$(jq -n "0.2 * $1")" |
		awk -v jobs=$((jobs / $1)) '/"type":"job"/ && count++ < jobs' >"$dir/$1.jsonl"
}

# usage: measure DIVISOR    prints the results with the wall and CPU seconds
measure() {
	local TIMEFORMAT='{"wall_s": %R, "user_s": %U, "system_s": %S}'
	{ time minos sim run "$dir/$1.jsonl" --policy perfcentric --nodes $((nodes / $1)) --json; } 2>&1 |
		jq --slurp 'add | .cpu_s = .user_s + .system_s'
}

make_trace 10
make_trace 1
# The median of three runs at each size, taken in turns.
for _ in 1 2 3; do
	measure 10
	measure 1
done | jq --slurp 'group_by(.nodes) | map(sort_by(.cpu_s)[1]) | .[0] as $tenth | .[1] | {
	basis, jobs, nodes, cap_moves, wall_s, cpu_s,
	tenth_cpu_s: $tenth.cpu_s,
	cost_10x_ratio: (.cpu_s / $tenth.cpu_s)
}'
