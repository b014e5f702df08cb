#!/usr/bin/env bash
# Ingests a burst from 10,000 nodes onto a store of a million jobs, beside one
# a tenth its size, and again while the ingester is killed at random.
#
# usage: ingest.bash [JOBS]    needs 3 GB in TMPDIR, by default /var/tmp
set -euo pipefail
shopt -s inherit_errexit

# shellcheck source=tests/support/big_store.bash
. "$MINOS_TOP/tests/support/big_store.bash"

jobs=${1:-1000000}
nodes=10000
seed_jobs=10000
work=$(mktemp -d -p "${TMPDIR:-/var/tmp}")
trap 'rm -rf "$work"' EXIT

# 500 users with 10 workloads each.
owner='.job += {uid: (60000 + .job.id % 500), user: "user\(.job.id % 500)", identity: "tag:w\(.job.id % 5000)"}'
# Half of the nodes run jobs of their own, and half are in jobs of 50 nodes.
layout='if $n % 100 < 50 then . else node($n - $n % 50; $n % 50; 50) end'

# Only the newest jobs of a store that is pruned still have timelines.
fill_store() {
	local copies=$((jobs / seed_jobs - 1)) shift="run_id = run_id + $seed_jobs"
	records 1 $seed_jobs "$owner" | split --lines=200 --additional-suffix=.jsonl - shared/inbox/seed
	minos ingest >/dev/null
	multiply run $copies "id = id + $seed_jobs, job_id = job_id + $seed_jobs, started_at = started_at - 86400"
	multiply run_node $copies "$shift, record_id = lower(hex(randomblob(16)))"
	multiply segment $copies "$shift"
	sync minos.db
}

# Puts a file from each of COUNT nodes in the inbox. The same FIRST gives the
# same records.
# usage: burst FIRST COUNT
burst() {
	local shard
	records "$1" $(($1 + $2 - 1)) "$layout | $owner" >burst.jsonl
	for shard in {0..15}; do
		sed -n "$((shard + 1))~16p" burst.jsonl | spool "shared/inbox/$(printf %x "$shard")"
	done
	sync -f shared
}

# usage: time_burst FIRST COUNT
time_burst() {
	burst "$@"
	timed minos ingest --json
	holds "$(<printed)" ".records == $2"
}

# Kills each ingester within LIMIT_S, until one ends by itself. Prints how many
# were killed.
# usage: ingest_under_fire LIMIT_S
ingest_under_fire() {
	local kills=0 status
	while :; do
		status=0
		timeout --foreground -s KILL "$(jq -n "0.01 + $1 * $RANDOM / 32768")" minos ingest >/dev/null || status=$?
		((status == 137)) || break
		kills=$((kills + 1))
	done
	equal "$status" 0
	echo $kills
}

# How many nodes' records the runs, their segments and the curves have counted.
counted() {
	query "SELECT json_array(
		(SELECT total(gpu_count) / 4 FROM run WHERE job_id >= $1),
		(SELECT total(s.energy_j) / 1000 FROM run JOIN segment AS s ON run_id = id WHERE job_id >= $1),
		(SELECT total(gpu_s) / 400 FROM point))"
}

used_bytes() {
	query 'SELECT (page_count - freelist_count) * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size'
}

use_cluster_in "$work"
# Publishing has its own pace and deadline, which would flatter the ratio.
configure 'snapshot_s = 1e7' 'user_file_s = 1e7'
query "INSERT INTO publication (audience, published_at)
	SELECT value, unixepoch() FROM generate_series(60000, 60499)"
fill_store
stored=$(query 'SELECT count(*) FROM run')

first=100000000
small=$(for round in 1 2 3; do time_burst $((first + round * nodes)) $((nodes / 10)); done |
	jq -s 'sort_by(.cpu_s)[1]')
first=200000000
bytes_before=$(used_bytes)
large=$(time_burst $first $nodes)
bytes_per_job=$((($(used_bytes) - bytes_before) / $(query "SELECT count(*) FROM run WHERE job_id >= $first")))

# A tenth of these are sent twice.
first=300000000
before=$(counted $first)
burst $first $((nodes / 10))
burst $first $nodes
kills=$(ingest_under_fire "$(jq '.wall_s / 5' <<<"$large")")
after=$(counted $first)
equal "$(query 'PRAGMA quick_check')" ok

configure 'snapshot_s = 0'
snapshot=$(timed minos ingest)
configure 'user_file_s = 0'
users=$(timed minos ingest --json)

jq -n --argjson small "$small" --argjson large "$large" --argjson before "$before" \
	--argjson after "$after" --argjson snapshot "$snapshot" --argjson users "$users" \
	--slurpfile published printed --slurpfile manifest shared/snapshots/current.json "
	[range(3) | \$after[.] - \$before[.] - $nodes] as \$excess | {
		basis: \"measured, with generated records on a local disk\",
		store_jobs: $stored, records: $nodes, record_bytes: $(wc -c <"$TEMPLATE"),
		kills: $kills, lost: ([0, 0 - \$excess[]] | max), duplicated: ([0, \$excess[]] | max),
		cost_10x_ratio: (\$large.cpu_s / \$small.cpu_s),
		wall_10x_ratio: (\$large.wall_s / \$small.wall_s),
		small_burst: \$small, large_burst: \$large,
		records_per_s: ($nodes / \$large.wall_s), bytes_per_job: $bytes_per_job,
		snapshot: (\$snapshot + {bytes: \$manifest[0].bytes}),
		user_files: (\$users + {count: \$published[0].user_files})}"
