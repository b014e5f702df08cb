#!/usr/bin/env bash
# CPU time and peak memory of the listings on a store of made-up jobs, beside
# the sqlite3 shell doing the same.
#
# usage: listings.bash [JOBS]
set -euo pipefail

# shellcheck source=tests/support/history.bash
. "$MINOS_TOP/tests/support/history.bash"

jobs=${1:-1000000}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export MINOS_CONF=$work/minos.conf
printf '%s\n' '[store]' "path = $work/minos.db" '[node]' "state_dir = $work/state" >minos.conf

printf '%s\n' workload,clock_mhz,runtime_s,sm_util,dram_util one,1410,1,50,50 |
	minos import - --gpu A100 --tdp 400 >/dev/null
add_runs "$jobs" job_id=i uid='i % 500' user="'user' || (i % 500)" account="'account' || (i % 40)" \
	started_at="strftime('%s') - ($jobs - i) * 30" runtime_s='600 + i % 3000' energy_j='1e5 + i % 9973 * 100' \
	workload_id=1 cap_mhz='nullif(i % 4, 0) * 300' baseline_runtime_s='580 + i % 3000' baseline_energy_j=7e5 \
	reason="printf('%.120c', 'x')"
add_segments 1200 600 1.1

# usage: measure NAME COMMAND...
measure() {
	env time -f '%U %S %M' -o usage "${@:2}" >/dev/null
	jq -s --arg name "$1" '{($name): {cpu_s: ((.[0] + .[1]) * 100 | round / 100), peak_mib: (.[2] / 1024 | ceil)}}' usage
}

{
	measure show minos show $((jobs / 2))
	measure latest_20 minos jobs --limit 20
	measure one_user minos jobs --user user7
	measure last_day minos jobs --starttime now-1day
	measure metrics minos metrics
	measure top_20 minos jobs --sort -energy --limit 20
	measure summary minos summary --by account
	measure table minos jobs
	measure csv minos jobs --csv
	measure sqlite3_csv sqlite3 -csv minos.db 'SELECT * FROM jobs ORDER BY started_at'
} | jq -s --argjson jobs "$jobs" '{jobs: $jobs} + add | .csv_to_sqlite3 = (.csv.cpu_s / .sqlite3_csv.cpu_s * 100 | round / 100)'
