# Made-up runs, put straight into the store, for tests of what reads it.

# usage: add_runs COUNT [COLUMN=SQL]...    the SQL may use i, from 1 to COUNT
add_runs() {
	local -A values=(
		[cluster]="'c'" [job_id]='(SELECT coalesce(max(job_id), 0) FROM run) + i' [restart]=0
		[uid]=1000 [user]="'ann'" [gpu_model]="'NVIDIA A100'" [simulated]=0 [tdp_w]=400
		[top_mhz]=1410 [chosen_mhz]=1410 [node_count]=1 [nodes_seen]=1 [gpu_count]=1
		[policy]="'perfcentric'" [method]="'paper'" [advisory]=0 [opted_in]=1
		[slowdown_bound_pct]=5 [power_percentile]="'p90'" [power_bound]=1.3
		[started_at]="strftime('%s') - 7200" [runtime_s]=3600 [energy_j]=900000 [ending]="'completed'"
	)
	local setting column columns='' row=''
	for setting in "${@:2}"; do
		values[${setting%%=*}]=${setting#*=}
	done
	for column in "${!values[@]}"; do
		columns+=,\"$column\" row+=,${values[$column]}
	done
	sqlite3 minos.db "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO run (${columns#,}) SELECT ${row#,} FROM n"
}

# usage: add_segments CLOCK_MHZ DURATION_S P90 [CONDITION_ON_RUN]
add_segments() {
	local profile='{"spikes": {"peak_ratio": 0, "first_bin": 0, "counts": []}}'
	sqlite3 minos.db "INSERT INTO segment (run_id, clock_mhz, duration_s, gpu_s, energy_j, progress,
		profile, sm_pct, dram_pct, p90, p95, p99, peak)
		SELECT id, $1, $2, $2, 250 * $2, 0, '$profile', 80, 20, $3, $3 + 0.1, $3 + 0.2, $3 + 0.3
		FROM run WHERE ${4:-1}"
}

# usage: utc 'YYYY-MM-DD HH:MM'    prints SQL for that time
utc() {
	echo "strftime('%s', '$1')"
}
