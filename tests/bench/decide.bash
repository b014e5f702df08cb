#!/usr/bin/env bash
# Times minos-prolog against snapshots of 100 and of 100,000 recurring workloads,
# in turns. Each job is of another workload, and must get a cap.
#
# usage: decide.bash [ROUNDS]
set -euo pipefail
shopt -s inherit_errexit

# shellcheck source=tests/support/big_store.bash
. "$MINOS_TOP/tests/support/big_store.bash"

rounds=${1:-21}
seed=100
work=$(mktemp -d -p "${TMPDIR:-/var/tmp}")
trap 'rm -rf "$work"' EXIT

# Each copy of the seed's workloads belongs to the next user.
# usage: make_node WORKLOADS
make_node() {
	local copies=$(($1 / seed - 1)) table change
	use_cluster_in "$work/$1"
	records 1 $((3 * seed)) ".job += {uid: 60000, trusted: false, identity: \"tag:w\(\$n % $seed)\"} |
		.timeline = []" >shared/inbox/seed.jsonl
	minos ingest >/dev/null
	multiply workload $copies "id = id + $seed, uid = uid + 1"
	for table in $(query "SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND t.name != 'run' AND c.name = 'workload_id'"); do
		change="workload_id = workload_id + $seed"
		[[ $table != timing ]] || change+=", id = NULL"
		multiply "$table" $copies "$change"
	done
	two_references | minos import - --gpu 'Simulated MI300X' --tdp 750 >/dev/null
	minos ingest --republish >/dev/null
	minos ship >/dev/null
	equal "$(sqlite3 state/snapshot.db 'SELECT count(*) FROM workloads WHERE NOT reference')" "$1"
	echo "Name=gpu File=/dev/null" >gres.conf
	: >slurm.conf
}

# Prints the microseconds that the prolog took.
# usage: time_prolog WORKLOADS JOB
time_prolog() (
	cd "$work/$1"
	export SLURM_CONF=$PWD/slurm.conf SLURM_JOB_ID=$2 SLURM_JOB_UID=$((60000 + RANDOM % ($1 / seed))) \
		SLURM_JOB_GPUS=0,1,2,3 SLURM_JOB_NODELIST=here SLURMD_NODENAME=here \
		SPANK_MINOS_POLICY=perfcentric SPANK_MINOS_TAG=w$((RANDOM % seed)) SPANK_MINOS_LAUNCH=batch
	start=${EPOCHREALTIME/[.,]/}
	minos-prolog "$PWD/minos.conf" 2>printed
	end=${EPOCHREALTIME/[.,]/}
	minos-epilog "$PWD/minos.conf"
	contains "$(<printed)" ": capped at"
	echo $((end - start))
)

make_node 100
make_node 100000
for ((job = 1; job <= rounds; job++)); do
	few=$(time_prolog 100 $job)
	many=$(time_prolog 100000 $job)
	echo "[$few, $many]"
done | jq -s --argjson bytes "$(stat -c %s state/snapshot.db)" '
	transpose | map(sort | .[length / 2 | floor] / 1000) as [$few, $many] | {
		decide_100k_vs_100: ($many / $few),
		prolog_100_ms: $few, prolog_100k_ms: $many, snapshot_100k_bytes: $bytes}'
