# Only a run that is known to have completed gives its curve a run time.

load ../support/cluster

setup_file() {
	cluster_create
	printf '%s\n' 'PreemptType=preempt/partition_prio' 'PreemptMode=CANCEL' \
		'PartitionName=urgent Nodes=n[1-2] PriorityTier=9 State=UP' >>"$CLUSTER/etc/common.conf"
	sed -i 's/^KillWait=.*/KillWait=60/' "$CLUSTER/etc/common.conf"
	cluster_start
}
teardown_file() { cluster_stop; }
teardown() { cluster_leave; }

setup() {
	cluster_enter
	# The worst case: it exits with 0 however it is ended.
	write_job polite.sh 'trap "exit 0" TERM' 'minos-load memory,work_s=0.5' \
		'[ -e again ] && exit' 'touch started' 'sleep 600 & wait'
}

start_polite() {
	submit --minos=1500 "$@" polite.sh
	await test -e started
}

# The run still tells of power, but not of time.
ended_as() {
	finish
	holds "$(record)" ".ending == \"$1\" and .timed == 0 and .cap_mhz == 1500"
	holds "$(minos workloads '#1' --json)" '.[0].timed_runs == 0 and .[0].power_w > 170'
}

@test "a failing script" {
	submit --minos=1500 --wrap 'minos-load memory,work_s=0.5; exit 3'
	ended_as failed
}

@test "a failing step in a script that succeeds" {
	submit --minos=1500 --wrap 'minos-load memory,work_s=0.5; srun false; true'
	ended_as failed
}

@test "a failing step that the controller hears of only after the script's end" {
	write_helper minos-epilog "SLURM_JOB_DERIVED_EC=0 exec $CLUSTER/bin/minos-epilog \"\$@\""
	configure '[node]' "helper_dir = $PWD/helpers"
	submit --minos=1500 --wrap 'minos-load memory,work_s=0.5; srun false; true'
	ended_as failed
}

@test "a step that runs beside the script until the job ends is no failure" {
	write_job server.sh 'trap "exit 1" TERM' 'touch "up.$SLURMD_NODENAME"' 'sleep 600 & wait'
	write_job client.sh 'srun ./server.sh &' 'until [ -e up.n1 -a -e up.n2 ]; do sleep 0.05; done' \
		'minos-load memory,work_s=0.5'
	run_job -N2 --minos=1500 client.sh
	holds "$(record)" '.ending == "completed" and .nodes_seen == 2'
}

@test "scancel" {
	start_polite
	scancel "$JOB"
	ended_as cancelled
}

@test "the time limit" {
	start_polite --time=1
	scontrol update "JobId=$JOB" EndTime=now+2seconds
	ended_as timeout
}

@test "preemption" {
	start_polite -w n1 --gres=gpu:4 --cpus-per-task=8
	sbatch -p urgent -w n1 --gres=gpu:4 --cpus-per-task=8 --output=/dev/null --wrap true
	ended_as preempted
}

@test "requeue: each start is a run of its own" {
	start_polite
	touch again
	scontrol requeue "$JOB"
	await queue_is_empty --states=RUNNING,COMPLETING
	# slurmd refuses a launch in the second in which it ended the last one.
	scontrol update "JobId=$JOB" StartTime=now+3seconds
	finish
	holds "$(minos jobs --json)" 'map([.restart, .ending, .timed]) == [[0, "requeued", 0], [1, "completed", 1]]'
}

@test "suspension does not count as slowdown" {
	submit --minos=1500 --wrap 'minos-load memory,work_s=0.5; touch started; until [ -e go ]; do sleep 0.05; done'
	await test -e started
	scontrol suspend "$JOB"
	scontrol resume "$JOB"
	touch go
	ended_as completed
}

@test "without the controller, a job ended by a signal is known by its status" {
	configure '[node]' 'ask_controller = no'
	submit --minos=1500 --wrap 'minos-load memory,work_s=0.5; touch started; exec sleep 600'
	await test -e started
	scancel "$JOB"
	ended_as killed
}

step_has_ended() {
	! step_daemon "$1" >/dev/null
}

@test "a script that outlasts its cancellation, as for a checkpoint, is followed to its end" {
	configure '[node]' 'ask_controller = no'
	write_job linger.sh 'trap "touch warned" TERM' 'minos-load memory,work_s=0.5' 'touch started' \
		'until [ -e go ]; do sleep 0.05; done' 'exit 3'
	submit --minos=1500 linger.sh
	await test -e started
	step_daemon extern
	scancel "$JOB"
	await test -e warned
	# Slurm 22.05 ends the extern step first; 24.11 has it wait for the script.
	if [[ $(slurmd -V) == *" 22.05."* ]]; then
		await step_has_ended extern
	fi
	touch go
	ended_as failed
	contains "$(job_output)" "1 simulated GPU used"
}
