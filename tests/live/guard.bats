# The guard, under real Slurm, with its times scaled down by twenty.

load ../support/cluster

setup_file() { cluster_create && cluster_start; }
teardown_file() { cluster_stop; }
teardown() { cluster_leave; }

setup() {
	cluster_enter
	configure '[guard]' 'probe_s = 0.1'
	import_flat_references
}

# Five memory-bound references that lose nothing to a cap.
import_flat_references() {
	awk 'BEGIN {
		print "workload,clock_mhz,runtime_s,power_w,sm_util,dram_util"
		for (w = 0; w < 5; w++)
			for (f = 2100; f >= 900; f -= 100)
				print "flat" w "," f ",100," f / 4 "," 14 + w "," 58 + w
	}' | minos import - --gpu MI300X --tdp 750 >/dev/null
}

# By the simulated GPU's own count of busy time, which a loaded host cannot skew.
# usage: slowdown_of WORK_S
slowdown_of() {
	record | jq "100 * (.devices[0].active_s / $1 - 1)"
}

@test "a job whose neighbour is wrong has its cap raised mid-run" {
	write_job job.sh "minos-load memory,clock_share=0.9,work_s=\$WORK_S"
	WORK_S=1 run_job --minos=profile job.sh
	WORK_S=12 run_job --minos=perfcentric job.sh
	holds "$(record)" '.cap_mhz < 1900 and .decision.neighbor != null and
		(.moves[0] | .to_mhz > .from_mhz and (.reason | test("probes showed"))) and
		.moves[-1].to_mhz > 1950 and .timed == 0 and .estimated_slowdown_pct != null'
	contains "$(job_output)" "estimated slowdown"
}

@test "a first run is capped once steady, and ends within its bound after a change of phase" {
	run_job --minos=perfcentric --wrap 'minos-load memory,work_s=12 compute,clock_share=0.9,work_s=8'
	holds "$(record)" '.cap_mhz == null and (.moves[0].reason | test("steady")) and
		(.moves | map(.to_mhz) | min) < 1800 and .moves[-1].to_mhz > 1900'
	holds "$(slowdown_of 20)" '. > 0 and . <= 5'
}

@test "a job that is unlike its record falls back to the safe cap, and is learnt again" {
	write_job job.sh "minos-load \$PHASE"
	PHASE=memory,work_s=1 run_job --minos=profile job.sh
	PHASE=compute,dram_pct=1,work_s=5 run_job --minos=perfcentric job.sh
	holds "$(record)" '.cap_mhz < 1900 and .changed == 1 and (.moves | map(.to_mhz)) == [2000]'
	PHASE=compute,dram_pct=1,work_s=1 run_job --minos=perfcentric job.sh
	holds "$(record)" '.cap_mhz == null or .cap_mhz >= 2000'
}

@test "spikes over the bound lower the cap" {
	run_job --minos=powercentric --minos-power=p90:1.2 --wrap 'minos-load compute,work_s=4'
	holds "$(record)" '(.moves | length > 0 and all(.to_mhz < .from_mhz)) and .segments[-1].p90 < 1.2'
}

@test "a fixed cap, method paper and a site without the guard never move" {
	write_job job.sh "minos-load memory,clock_share=0.9,work_s=\$WORK_S"
	WORK_S=1 run_job --minos=profile job.sh
	export WORK_S=4
	submit --minos=1500 job.sh
	await grep -qs capped "$JOB.out"
	configure '[policy]' 'method = paper'
	submit --minos=perfcentric job.sh
	await grep -qs capped "$JOB.out"
	configure '[policy]' 'method = guarded' '[guard]' 'enabled = no'
	submit --minos=perfcentric job.sh
	await queue_is_empty
	equal "$(sqlite3 "$CLUSTER/minos.db" 'SELECT count(*), count(DISTINCT job_id) FROM job_segments WHERE clock_mhz < 2100')" "3|3"
	equal "$(sqlite3 "$CLUSTER/minos.db" 'SELECT count(*) FROM job_segments')" 4
}

@test "--gpu-freq is yielded to, for the job or for a step" {
	run_job --minos=1500 --gpu-freq=low --wrap true
	contains "$(job_output)" "uncapped (fixed, simulated GPU): the job sets its own clock"
	run_job --minos=1500 --wrap 'srun --gpu-freq=low minos-load light,work_s=0.4'
	holds "$(record)" '(.disturbance | test("gpu-freq")) and .timed == 0'
}

@test "a job's own counter of progress is recorded" {
	run_job --minos=profile --wrap 'for step in 1000 1010 1020; do
		echo $step >"$MINOS_PROGRESS_FILE"; minos-load light,work_s=0.5; done; echo "$MINOS_PROGRESS_FILE" >file'
	equal "$(sqlite3 "$CLUSTER/minos.db" 'SELECT progress FROM segment')" 20.0
	[[ ! -e $(cat file) ]]
}
