#!/usr/bin/env bash
# The simulator's cost: 100,000 jobs on 1,000 nodes, against a tenth of each.
# A run reads the trace and simulates it without Minos and under perfcentric.
set -euo pipefail

jobs=100000
nodes=1000
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
export MINOS_CONF=/dev/null

# usage: measure DIVISOR    prints the results with the wall and CPU seconds
measure() {
	local TIMEFORMAT='{"wall_s": %R, "user_s": %U, "system_s": %S}'
	# The gap keeps about two thirds of the GPUs busy at either size.
	minos sim generate --workloads $((jobs / $1)) --gap "$(jq -n "0.2 * $1")" |
		awk -v jobs=$((jobs / $1)) '/"type":"job"/ && count++ < jobs' >"$dir/trace.jsonl"
	{ time minos sim run "$dir/trace.jsonl" --policy perfcentric --nodes $((nodes / $1)) --json; } 2>&1 |
		jq --slurp 'add | .cpu_s = .user_s + .system_s'
}

{
	measure 10
	measure 1
} | jq --slurp '.[0] as $tenth | .[1] | {
	basis, jobs, nodes, cap_moves, wall_s, cpu_s,
	tenth_cpu_s: $tenth.cpu_s,
	cost_10x_ratio: (.cpu_s / $tenth.cpu_s)
}'
