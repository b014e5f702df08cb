# Large stores for the benchmarks, on a machine that is a cluster's node and its
# store's host at once.

bats_require_minimum_version() { :; }
# shellcheck source=tests/support/common.bash
. "$MINOS_TOP/tests/support/common.bash"
# shellcheck source=tests/support/records.bash
. "$MINOS_TOP/tests/support/records.bash"

# Gives the template the size of a real job's record: 100 occupied bins of
# spikes, and a full timeline.
make_full_template() {
	TEMPLATE=$PWD/template.json
	make_template "$PWD/short.json"
	jq -c '.segments[0].profile += {samples: 9e7, spikes: {peak_ratio: 0.999, first_bin: 0,
			counts: [range(100) | 1000 + . * (100 - .) * 37]}} |
		.timeline = [range(120) | {duration_s: 0.833, mean_w: (400 + .), peak_w: (600 + .)}]' \
		short.json >"$TEMPLATE"
}

# usage: use_cluster_in DIR
use_cluster_in() {
	mkdir -p "$1/shared"
	BATS_TEST_TMPDIR=$1 use_machine
	configure '[cluster]' "shared_dir = $PWD/shared"
	[[ -n ${TEMPLATE-} ]] || make_full_template
	minos ingest >/dev/null
}

# Adds COPIES copies of the rows that TABLE has. Each is the one before it
# after CHANGE, an SQL assignment.
# usage: multiply TABLE COPIES CHANGE
multiply() {
	local copy
	{
		echo 'PRAGMA synchronous = OFF; PRAGMA cache_size = -262144;'
		echo "CREATE TEMP TABLE model AS SELECT * FROM $1;"
		for ((copy = 0; copy < $2; copy++)); do
			echo "UPDATE model SET $3; INSERT INTO $1 SELECT * FROM model;"
		done
	} | sqlite3 -bail minos.db
}

query() {
	sqlite3 minos.db "$1"
}

# Runs a command, with its output in the file "printed", and prints its times.
timed() {
	local TIMEFORMAT='{"wall_s": %R, "user_s": %U, "system_s": %S}'
	{ time "$@" >printed 2>&3; } 3>&2 2>&1 | jq -c '{wall_s, cpu_s: (.user_s + .system_s)}'
}
