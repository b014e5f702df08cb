# The controls that an admin has over a running site.

load ../support/cluster

setup_file() { cluster_create && cluster_start; }
teardown_file() { cluster_stop; }
teardown() {
	touch go
	cluster_leave
}

setup() {
	cluster_enter
	write_job wait.sh "touch \$SLURM_JOB_ID.started" 'until [ -e go ]; do sleep 0.05; done'
}

start_capped() {
	submit -w "$1" --minos=1500 wait.sh
	await test -e "$JOB.started"
	on "$1" minos status --check capped
}

is_uncapped() {
	! on "$1" minos status --check capped 2>/dev/null
}

@test "a node's stop lifts its caps at once, and holds until it is resumed" {
	start_capped n1
	start_capped n2
	on n1 minos stop
	is_uncapped n1
	on n2 minos status --check capped
	run_job -w n1 --minos=1500 --wrap true
	contains "$(job_output)" "capping is stopped on this node"
	on n1 minos resume
	start_capped n1
}

@test "the site's stop reaches running jobs through the shared directory" {
	mkdir shared
	chmod 755 .
	chown nobody shared 2>/dev/null && configure '[cluster]' 'user = nobody'
	configure '[cluster]' "shared_dir = $PWD/shared" '[node]' 'poll_s = 0.2'
	start_capped n1
	start_capped n2
	run -0 minos stop --site
	contains "$output" "within 0.3 s"
	await is_uncapped n1
	await is_uncapped n2
	run_job -w n1 --minos=1500 --wrap true
	contains "$(job_output)" "stopped on the whole site"
	minos resume --site
	await test ! -e "$CLUSTER/n1/minos/site-stop" -a ! -e "$CLUSTER/n2/minos/site-stop"
	start_capped n1
}

@test "a health check can tell a live cap from one left behind" {
	# shellcheck source=contrib/minos.nhc
	nhc() { on n1 bash -c 'die() { echo "$2"; exit "$1"; }; . "$0"; "$@"' "$MINOS_TOP/contrib/minos.nhc" "$@"; }
	run -1 nhc minos_unless_capped false
	start_capped n1
	nhc minos_unless_capped false
	nhc check_minos
	run -1 on n1 minos status --check capped --gpu sim3
	kill -KILL "$(sampler_of n1)"
	await is_uncapped n1
	run -1 nhc check_minos
	contains "$output" "still has the cap of job $JOB"
}

@test "AdminComment is written only on request, and keeps what is there" {
	run_job --minos=1500 --wrap true
	lacks "$(scontrol show job "$JOB")" minos:policy
	configure '[node]' 'admin_comment = yes'
	submit --hold --minos=1500 --wrap true
	scontrol update "JobId=$JOB" AdminComment=JS1:theirs
	scontrol release "$JOB"
	finish
	contains "$(scontrol show job "$JOB")" "AdminComment=JS1:theirs minos:policy=fixed,cap_mhz=1500"
}

@test "the sampler keeps to the site's CPUs" {
	configure '[sampler]' 'cpus = 0'
	start_capped n1
	equal "$(cat "/proc/$(sampler_of n1)"/task/*/status | grep Cpus_allowed_list | sort -u)" $'Cpus_allowed_list:\t0'
}

@test "interactive jobs are only profiled by the site's default" {
	configure '[policy]' 'default_policy = 1500'
	run -0 salloc --gres=gpu:1 srun true
	contains "$output" "uncapped (profile"
}

@test "a job's output ends with a summary, for each task of an array too" {
	submit --array=0-1 --gres=gpu:2 --minos=1500 --output=%a.out --wrap 'minos-load --gpus 0,1,2,3 light,work_s=0.4; echo done'
	await queue_is_empty
	for task in 0 1; do
		[[ $(tail -n 1 "$task.out") =~ "minos: 2 simulated GPUs used "[0-9.]+" Wh; see 'minos show" ]]
	done
}

@test "a job that no plugin saw, as from slurmrestd, has its options checked as root" {
	script=$'#!/bin/sh\necho ran'
	JOB=$(raw-submit "$script" MINOS_POLICY=1500)
	finish
	holds "$(record)" '.cap_mhz == 1500 and .workload != null'
	for forged in POLICY=$'../x\n' "TAG=$(printf 'x%.0s' {1..5000})" FINGERPRINT=../../etc SLOWDOWN=nan; do
		JOB=$(raw-submit "$script" "MINOS_$forged")
		finish
		contains "$(job_output)" "is refused"
		contains "$(job_output)" ran
	done
}

@test "text from jobs stays text" {
	nasty=$'\'; DROP TABLE run; --"$(touch /tmp/minos-owned)`x`/../../\e[2J\nminos: forged'
	mkdir "dir \$(x) '"
	run_job --minos=1500 -J "$nasty$(printf 'y%.0s' {1..900})" --comment="$nasty" --chdir="dir \$(x) '" \
		--minos-tag="../'; --\"\$(x)%s%n" --wrap "minos-load light,work_s=0.4"
	holds "$(record)" '.workload == "../'\''; --\"$(x)%s%n" and (.name | test("DROP TABLE run.*\\?\\[2J\\?minos: forged"))'
	run ! sbatch --minos-tag="$nasty" --wrap true
	printed=$(minos show "$JOB" && minos jobs && minos jobs --csv && minos workloads && minos_log)
	lacks "$printed" $'\e'
	lacks "$printed" $'\nminos: forged'
	[[ ! -e /tmp/minos-owned ]]
	equal "$(find "$CLUSTER"/n?/minos -name '*DROP*' -o -name '*%s*')" ""
}
