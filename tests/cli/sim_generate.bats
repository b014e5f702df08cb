#!/usr/bin/env bats
# minos sim generate, against the priors of Joulie's generator.

load ../support/common

setup_file() {
	# Without recurrence the workloads are independent, as the limits assume.
	"$MINOS_BUILD/minos" sim generate --workloads 6000 --seed 3 --recurring 0 --gap 15 |
		jq -c 'select(.type == "workload")' >"$BATS_FILE_TMPDIR/workloads"
}

setup() {
	use_machine
}

# usage: workloads_hold JQ_CONDITION
# share(f; p) allows four standard errors.
workloads_hold() {
	holds "$(jq --slurp '
		def share(f; p): ((map(select(f)) | length) / length - p | fabs) < 4 * (p * (1 - p) / length | sqrt);
		def family(name): map(select(.workloadType == name));
		def within(f; low; high): all(f | . >= low and . <= high);
		def gpus: [.pods[] | .replicas * (.requests.gpu // 0 | tonumber)] | add;
		'"$1" "$BATS_FILE_TMPDIR/workloads" | jq --slurp)" 'length > 0 and all'
}

@test "the same seed gives the same bytes, and another seed others" {
	minos sim generate --workloads 200 --seed 7 >a
	minos sim generate --workloads 200 --seed 7 >b
	minos sim generate --workloads 200 --seed 8 >c
	cmp a b
	run -1 cmp -s a c
	holds "$(jq --slurp '.' a)" 'all(.basis == "simulated") and (map(select(.type == "workload")) | length == 200)'
}

@test "families and GPU counts have their shares" {
	workloads_hold '
		share(.workloadType == "debug_eval"; 0.8 * 0.45),
		share(.workloadType == "single_gpu_training"; 0.8 * 0.25),
		share(.workloadType == "distributed_training"; 0.8 * 0.14),
		share(.workloadType == "parameter_server_training"; 0.8 * 0.07),
		share(.workloadType == "hpo_experiment"; 0.8 * 0.09),
		share(.workloadType == "cpu_preprocess"; 0.2 * 0.75),
		share(.workloadType == "cpu_analytics"; 0.2 * 0.25),
		(map(select(gpus > 0 and .workloadType != "hpo_experiment")) |
			share(gpus == 1; 0.8), share(gpus == 2; 0.1), share(gpus == 4; 0.07), share(gpus == 8; 0.03))'
}

@test "durations, intensities and intents follow their priors" {
	workloads_hold '
		(family("debug_eval") | share(.durationSec < 206; 0.5), share(.durationSec < 206 * (1 | exp); 0.8413),
			within(.durationSec; 30; 1000), share(.intentClass == "performance"; 0.3),
			within(.sharedIntensityProfile.memoryIntensity; 0.55; 0.85),
			(map(select(gpus == 1)) | share(.sharedIntensityProfile.gpuUtilization < 0.4238; 0.5))),
		(family("single_gpu_training") | share(.durationSec < 7200; 0.5), all(.intentClass == "performance"),
			share(.pods[0].requests.cpu | tonumber < 4; 0.5)),
		(family("parameter_server_training") | share(.durationSec < 10800; 0.5)),
		(family("cpu_preprocess") | share(.durationSec < 900; 0.5), within(.sharedIntensityProfile.ioIntensity; 0.1; 0.3)),
		(family("cpu_analytics") | share(.durationSec < 1800; 0.5), within(.sharedIntensityProfile.cpuUtilization; 0.75; 0.95))'
}

@test "arrivals follow the day" {
	# 240 an hour at the full rate, in hours that have neither bursts nor dips.
	workloads_hold '
		def arrivals(hour; rate): map(select(.submitTimeOffsetSec / 3600 | floor == hour)) |
			(length - 240 * rate | fabs) < 4 * (240 * rate | sqrt);
		arrivals(2; 0.1), arrivals(6; 0.4), arrivals(9; 1), arrivals(13; 0.85), arrivals(23; 0.18), arrivals(24 + 9; 1)'
}

@test "workloads have their parts, which share a profile and divide the work" {
	workloads_hold '
		(family("distributed_training") | all(.gang and [.pods[].role] == ["launcher", "worker"])),
		(family("parameter_server_training") | all(.gang and .pods[0].replicas == (if gpus >= 4 then 2 else 1 end))),
		(family("hpo_experiment") | all((.gang | not) and .pods[0].role == "controller"), within(gpus; 2; 8))'
	holds "$(minos sim generate --workloads 300 | jq --slurp '
		group_by(.workloadId) | map(.[0] as $w | .[1:] | {
			shared: all(.workloadProfile == $w.sharedIntensityProfile),
			gpu: (map(.work.gpuUnits) | add),
			wanted: ($w.durationSec * $w.sharedIntensityProfile.gpuUtilization *
				(if length == 1 then .[0].podTemplate.requests.gpu // 0 | tonumber else 1 end))})')" \
		'length == 300 and all(.shared and (.gpu - .wanted | fabs) < 0.1)'
}

@test "programs recur, each with one user and one profile" {
	holds "$(minos sim generate --workloads 1000 --users 5 | jq --slurp '
		map(select(.type == "workload")) | {users: (map(.user) | unique | length),
			programs: (group_by(.name) | map(map([.user, .sharedIntensityProfile]) | unique | length))}')" \
		'.users == 5 and (.programs | all(. == 1) and (length | near(410; 65)))'
}
