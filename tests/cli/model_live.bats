# Collecting, estimating and charging jobs. /proc is real; sysfs is a fixture.
load ../support/common

setup() {
	use_machine
	configure '[host]' "sysfs_dir = $PWD/sys"
}

# usage: put FILE TEXT    replaces a file under sys/ in one step
put() {
	mkdir -p "$(dirname "sys/$1")"
	echo "$2" >new
	mv new "sys/$1"
}

# usage: acpi_meter WATTS
acpi_meter() {
	put class/hwmon/hwmon1/device/name power_meter
	put class/hwmon/hwmon1/device/power1_average "${1}000000"
}

# usage: model INTERCEPT [FEATURE COEFFICIENT [NODE_TYPE]]
model() {
	jq -n --argjson watts "$1" --arg feature "${2-os_running}" --argjson coefficient "${3-0}" \
		--arg type "${4-}" '{format: "minos-power-model", version: 1, node_type: $type,
		intercept_w: $watts, mean_w: $watts, terms: [{$feature, $coefficient}]}'
}

collect() { minos model collect --json "$@" 2>notes; }

need_events() {
	minos model collect --seconds 0.01 --period-ms 20 2>/dev/null | grep -q sw_page_faults ||
		skip "it may not count events of the whole machine"
}

# Gives later commands two counter registers, whose use shows in the file pmu.
use_pmu() {
	need_events
	export LD_PRELOAD=$MINOS_BUILD/.libs/pmu_stand_in.so MINOS_TEST_PMU_LOG=$PWD/pmu
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0
}

# Runs a job on some of the four GPUs, and prints its host's source and mean watts.
# usage: job GPUS [COMMAND...]
job() {
	local gpus=$1
	shift
	(($#)) || set -- sleep 1
	minos run --policy profile --gpus "$gpus" -- "$@" >&2
	sqlite3 -json minos.db 'SELECT host_source AS source, host_energy_j / sum(duration_s) AS watts
		FROM jobs JOIN job_segments USING (run_id) GROUP BY run_id ORDER BY run_id' | jq last
}

@test "collect records this machine, and names what it lacks" {
	run -0 collect -- timeout --preserve-status 0.6 sh -c 'trap exit TERM; while :; do :; done; true'
	holds "$output" 'length >= 1 and all(.benchmark == "timeout" and .os_memory_used_bytes > 1e6 and (has("power_w") | not))'
	holds "$output" 'map(.os_cpu_util_pct) | max > 0 and max <= 100'
	contains "$(cat notes)" "left out the power"
	contains "$(cat notes)" "left out temperatures"
	contains "$(cat notes)" "left out RAPL"
}

@test "collect takes the GPUs from a meter that includes them" {
	acpi_meter 1000
	put class/hwmon/hwmon0/name coretemp
	put class/hwmon/hwmon0/temp1_input 40000
	holds "$(collect --seconds 0.3)" 'length >= 1 and all((.power_w | near(1000 - 4 * 170; 30)) and .temp_coretemp_c == 40)'
	configure 'meter_includes_gpus = no'
	holds "$(collect --seconds 0.2)" 'length >= 1 and all(.power_w == 1000)'
	configure 'meter_includes_gpus = yes'
	acpi_meter 100
	run -1 collect --seconds 0.2
	contains "$(cat notes)" "meter_includes_gpus"
}

@test "events that do not fit together are counted in repeated runs" {
	need_events
	run -0 collect --counters 1 --event sw_page_faults --event sw_context_switches -- \
		sh -c 'echo ran >>runs; for i in 1 2 3 4 5 6 7 8; do sleep 0.1; done'
	equal "$(wc -l <runs)" 2
	holds "$output" 'any(.sw_page_faults > 0 and .sw_context_switches > 0)'
}

@test "groups of hardware counters are as large as the CPU allows" {
	use_pmu
	run -0 collect --seconds 0.3
	contains "$(cat notes)" "run 5 of "
	lacks "$(cat notes)" "of 7"
	contains "$(cat notes)" "left out pmc_l1d_loads, "
	holds "$output" "map([to_entries[] | select(.key | startswith(\"pmc_\")).value]) |
		any(length == 10 and all((. // 0) / $(getconf _NPROCESSORS_ONLN) | near(1e9; 5e8)))"
}

@test "rows have the times and the watts of an external meter's log" {
	configure 'meter_includes_gpus = no'
	# Every 50 ms for a minute, in milliseconds and milliwatts.
	awk -v now="$(date +%s)" 'BEGIN { print "Time;Volts;Power (mW)"
		for (i = 0; i < 1200; i++) printf "%.0f;230;%d\n", now * 1000 + i * 50, 100000 + i % 20 * 1000 }' >log.csv
	run -0 collect --seconds 0.5 --power-log log.csv
	holds "$output" 'length >= 9 and any(.os_memory_used_bytes > 0) and
		all(.power_w == 100 + (.timestamp * 20 | round) % 20)'
	printf '%s\n' time,watts '2001-02-03 04:05:06,100' >old.csv
	run -1 collect --seconds 0.1 --power-log old.csv
	contains "$(cat notes)" "no reading is from the run"
	sed -i '2,$s/[0-9]*$//' log.csv
	run -1 collect --seconds 0.2 --power-log log.csv
	contains "$(cat notes)" "is empty or not above 0 throughout the run"
	run -1 collect --power-log - <<<$'time,watts,power\n1,2,3'
	contains "$(cat notes)" "name the column"
}

@test "a limit in a meter's log is not taken for its power" {
	configure 'meter_includes_gpus = no'
	awk -v now="$(date +%s)" 'BEGIN { print "time,Power limit (W),Avg Watts"
		for (i = 0; i < 1200; i++) printf "%.2f,900,120\n", now + i / 20 }' >log.csv
	holds "$(collect --seconds 0.3 --power-log log.csv)" 'length >= 1 and all(.power_w == 120)'
	cut -d, -f1,2 log.csv >limits.csv
	run -1 collect --seconds 0.3 --power-log limits.csv
	contains "$(cat notes)" "no column seems to be the power"
}

@test "a load that fails gives no rows, and one that overruns is ended" {
	run -1 collect -- sh -c 'exit 3'
	contains "$(cat notes)" "sh exited with 3"
	run -1 collect -- ./absent
	run -1 collect --event pmc_bogus
	run -1 collect --meter acpi
	contains "$(cat notes)" "no ACPI power meter"
	run -2 collect --meter ipmi
	run -0 collect --seconds 0.2 -- sh -c 'echo $$ >pid; echo chatter; exec sleep 600'
	holds "$output" 'length >= 1'
	run ! kill -0 "$(cat pid)"
}

@test "appended tables fit a model, which then estimates this node" {
	configure 'meter_includes_gpus = no'
	put class/thermal/thermal_zone0/type x86_pkg_temp
	for degrees in 30 40 50 60 70; do
		put class/thermal/thermal_zone0/temp "${degrees}000"
		acpi_meter $((100 + 2 * degrees))
		minos model collect --benchmark "at, $degrees" --seconds 0.4 --period-ms 20 >>table.csv
	done
	minos model fit table.csv --target power_w --group benchmark --output model.json
	put class/thermal/thermal_zone0/temp 45000
	run -0 minos model estimate --model model.json --count 2 --period-ms 50 --json
	holds "$output" 'length == 2 and all(.estimated_w | near(190; 0.01))'
	configure 'node_type = other'
	run -1 minos model estimate --model model.json
	contains "$output" "but this one is 'other'"
}

@test "a live estimate follows the real /proc" {
	model 0 os_memory_used_bytes 1e-6 >model.json
	used_mb=$(awk '/^MemTotal/ { kb += $2 } /^MemAvailable/ { kb -= $2 } END { print kb * 1024e-6 }' /proc/meminfo)
	holds "$(minos model estimate --model model.json --period-ms 20 --json)" \
		".[0].estimated_w / $used_mb | . > 0.25 and . < 4"
	model 0 temp_absent_c 1 >model.json
	run -1 minos model estimate --model model.json
	contains "$output" "no feature 'temp_absent_c'"
	run -2 minos model estimate
}

@test "a job records its share of the best source there is" {
	holds "$(job 0 true)" '.source == null and .watts == null'
	configure 'power_w = 400'
	holds "$(job 0)" '.source == "constant" and (.watts | near(100; 1))'
	model 600 >model.json
	configure "model = $PWD/model.json"
	holds "$(job 0,1)" '.source == "model" and (.watts | near(300; 3))'
	acpi_meter 800
	configure 'meter = auto' 'meter_includes_gpus = no'
	holds "$(job 0,1,2,3)" '.source == "measured" and (.watts | near(800; 8))'
	acpi_meter 0
	holds "$(job 0)" '.source == "model"'
}

@test "no GPU is counted twice, whoever's it is" {
	acpi_meter $((400 + 4 * 170))
	configure 'meter = acpi'
	holds "$(job 0)" '.source == "measured" and (.watts | near(100; 15))'
	holds "$(job 0,1,2,3)" '.source == "measured" and (.watts | near(400; 100))'
}

@test "the sampler takes no hardware counter unless the site allows it" {
	use_pmu
	model 600 pmc_cycles 0 >model.json
	configure "model = $PWD/model.json" 'power_w = 400'
	holds "$(job 0 true)" '.source == "constant"'
	contains "$(cat minos.log)" "[host] counters is off"
	[[ ! -e pmu ]]
	configure 'counters = yes'
	holds "$(job 0)" '.source == "model"'
	[[ -e pmu ]]
}

@test "a meter that hangs holds up no job" {
	mkfifo power1_input
	configure "meter = $PWD/power1_input" 'power_w = 400'
	holds "$(job 0 sleep 0.3)" '.source == "constant" and (.watts | near(100; 1))'
	holds "$(minos status --json)" '.jobs == []'
}
