#!/usr/bin/env bats
# The simulator against a real Slurm with the plugin and simulated GPUs.

load ../support/cluster

setup_file() {
	cluster_create
	cluster_start
}

teardown_file() {
	cluster_stop
}

setup() {
	cluster_enter
}

teardown() {
	cluster_leave
}

# Ten programs of three classes, run three times each. A quarter of an hour of
# work takes 4.5 s, so that delays in starting a job weigh little.
thirty_jobs() {
	jq -cn 'range(30) | (. % 10) as $program | (if $program == 9 then 2 else 1 end) as $gpus | {
		type: "job", jobId: "job-\(.)", name: "program-\($program)",
		submitTimeOffsetSec: (. * 200),
		podTemplate: {requests: {cpu: "1", gpu: "\($gpus)"}},
		work: {cpuUnits: 100, gpuUnits: (900 * $gpus)},
		workloadClass: {gpu: ["gpu.compute_bound", "gpu.memory_bound"][$program % 2]}
	} | if $program == 4 then .phases = ["light,work_s=1", {work_s: 9}] else . end'
}

@test "thirty jobs get the same caps under Slurm as in virtual time" {
	configure '[policy]' 'method = paper'
	import_references
	thirty_jobs >trace.jsonl
	result=$(minos sim run trace.jsonl --policy perfcentric --slurm --speedup 200 --runs --json |
		jq '.policies | map({(.time): {caps: [.runs[].cap_mhz], energy_j, gpu_energy_j, basis}}) | add')
	echo "# $(jq -c 'map_values(del(.caps))' <<<"$result")" >&3
	holds "$result" '.slurm.caps == .virtual.caps and (.slurm.caps | length == 30 and unique == [null, 1300, 1950])'
	holds "$result" '.slurm.gpu_energy_j / .virtual.gpu_energy_j | near(1; 0.1)'
	holds "$result" '(.slurm.energy_j / .virtual.energy_j | near(1; 0.1)) and .slurm.basis == "simulated"'
	holds "$(minos jobs --json)" 'length == 30'
	equal "$(echo minos-sim-*)" 'minos-sim-*'
}

@test "a gang is one job over its nodes, and a job without GPUs runs too" {
	jq -cn '{type: "job", jobId: "cpu", work: {cpuUnits: 0.5}}, (range(2) | {
		type: "job", jobId: "worker-\(.)", workloadId: "wide", gang: true,
		podTemplate: {requests: {cpu: "2", gpu: "3"}}, work: {cpuUnits: 1, gpuUnits: 3}})' >trace.jsonl
	holds "$(minos sim run trace.jsonl --policy 1500 --slurm --runs --json)" \
		'.time == "slurm" and .jobs == 3 and [.runs[].cap_mhz] == [null, 1500]'
	holds "$(minos jobs --json)" 'length == 1 and .[0].nodes == 2 and .[0].gpus == 6 and .[0].idle_gpus == 0'
}
