# Slurm's nodes, one store behind a shared file system, and real accounts.

load ../support/cluster
load ../support/accounts

setup_file() {
	need_isolation
	use_private_etc
	add_accounts minos alice bob
	cluster_create
	cluster_start
}
teardown_file() { cluster_stop; }

setup() {
	cluster_enter
	SHARED=$(mktemp -d "$CLUSTER/shared.XXXXXX")
	chown minos: "$SHARED"
	chmod 755 "$SHARED"
	rm -f "$CLUSTER"/n?/minos/snapshot.*
	configure '[policy]' 'method = paper'
}

teardown() {
	[[ -z ${DAEMON-} ]] || { kill -CONT "$DAEMON" && umount -l "$SHARED"; }
	cluster_leave
}

share() {
	configure '[cluster]' "shared_dir = $SHARED" 'user = minos' 'snapshot_s = 0' 'user_file_s = 0'
	minos ingest
}

# What the timers do.
exchange() {
	on n1 minos ship
	on n2 minos ship
	minos ingest
	on n1 minos ship
	on n2 minos ship
}

# usage: run_job_as USER SBATCH_OPTION...
run_job_as() {
	JOB=$(as "$1" sbatch --parsable --gres=gpu:1 --output=%j.out "${@:2}")
	finish
}

@test "a two-node job goes through outbox, inbox, ingest and snapshot to its cap" {
	share
	import_references
	exchange
	job=(-N 2 --minos=perfcentric --minos-tag=pair --wrap 'srun minos-load memory,work_s=0.5')
	run_job "${job[@]}"
	holds "$(minos jobs --json)" '. == []'
	exchange
	holds "$(record)" '.nodes_seen == 2 and .gpus == 2 and .cap_mhz == null and .timed == 1'
	mv "$CLUSTER/minos.db" "$CLUSTER/minos.db.away"
	run_job "${job[@]}"
	mv "$CLUSTER/minos.db.away" "$CLUSTER/minos.db"
	exchange
	holds "$(record)" '.nodes_seen == 2 and .cap_mhz == 1300 and .disturbance == null'
	holds "$(minos jobs --json)" 'length == 2'
}

@test "a shared file system that hangs holds up no job, and loses no record" {
	bindfs -f "$SHARED" "$SHARED" 3>&- 4>&- &
	DAEMON=$!
	await mountpoint -q "$SHARED"
	share
	import_references
	job=(-w n1 --minos=perfcentric --minos-tag=one --wrap 'minos-load memory,work_s=0.5')
	run_job "${job[@]}"
	exchange
	kill -STOP "$DAEMON"
	configure 'transfer_s = 0.2'
	run_job "${job[@]}"
	contains "$(job_output)" "capped at 1300"
	run -1 on n1 minos ship
	contains "$output" "records wait in $CLUSTER/n1/minos/outbox: a child process: did not finish in time"
	kill -CONT "$DAEMON"
	configure 'transfer_s = 60'
	exchange
	holds "$(minos jobs --json)" 'map(.cap_mhz) == [null, 1300]'
}

# usage: each_sees_only_their_own USERS_DIR
each_sees_only_their_own() {
	local user other
	for user in alice bob; do
		other=$([[ $user == alice ]] && echo bob || echo alice)
		holds "$(as $user minos jobs --json)" "map([.user, .workload]) == [[\"$user\", \"tag-of-$user\"]]"
		holds "$(as $user minos workloads --json)" "map(.workload) | sort == [\"dense\", \"stream\", \"tag-of-$user\"]"
		run -1 grep -c "$other" "$1/$(id -u $user).db"
		run -1 as $user minos jobs --store "$1/$(id -u "$other").db"
		run -1 as $user minos jobs --store "$CLUSTER/minos.db"
		equal "$(as $user grep -rls "tag-of-$other" "$SHARED" "$1" "$CLUSTER"/n?/minos "$CLUSTER"/minos.*)" ""
	done
	as bob minos show "$JOB"
	run -1 as alice minos show "$JOB"
}

run_a_job_each() {
	import_references
	for user in alice bob; do
		run_job_as $user --minos=profile --minos-tag=tag-of-$user --wrap 'minos-load memory,work_s=0.4'
	done
}

@test "on a single host, neither of two users can read the other's jobs" {
	run_a_job_each
	each_sees_only_their_own "$CLUSTER/users"
}

@test "on a cluster, neither can read the other's jobs or forge a record" {
	share
	run_a_job_each
	jq -c '.run.id = "f" * 32 | .job.id = 999' "$CLUSTER"/n?/minos/outbox/*.json | head -n 1 >forged.json
	holds "$(as alice minos jobs --json)" '. == []'
	exchange
	each_sees_only_their_own "$SHARED/users"
	equal "$(as alice find "$SHARED" "$CLUSTER"/n?/minos "$CLUSTER"/minos.db* -writable 2>/dev/null)" ""
	for place in "$SHARED"/{inbox/0,snapshots,decisions,users,users/.workshop/bench} "$CLUSTER/n1/minos/outbox"; do
		run -1 as alice cp forged.json "$place"
	done
	for command in ship ingest prune "forget --user=bob"; do
		# shellcheck disable=SC2086
		run -1 as alice minos $command
	done
	install -o alice forged.json "$SHARED/inbox/0/"
	holds "$(minos ingest --json)" '.records == 0 and .rejected == 1'
	contains "$(cat "$SHARED"/rejected/*.why)" "belongs to user $(id -u alice)"
	holds "$(minos jobs --json)" 'length == 2'
}
