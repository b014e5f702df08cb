load ../support/common

setup() {
	use_machine
}

import_traces() {
	need_data
	minos import "$MINOS_TEST_DATA/sweeps/a100-traces.csv" --gpu A100 --tdp 300
}

@test "utilization classes match scikit-learn's, whatever the seed" {
	need_data
	minos import "$MINOS_TEST_DATA/sweeps/a100.csv" --gpu A100 --tdp 500
	expected=$(jq -c .utilization_classes.a100 "$MINOS_TEST_DATA/expected.json")
	for seed in 1 2 3; do
		holds "$(minos classes --gpu A100 --seed $seed --json)" \
			".utilization | .k == $expected.k and (.silhouette | near($expected.silhouette; 0.005))"
	done
	holds "$(minos classes --json)" '.workloads | INDEX(.name) |
		.dgemm.utilization_class == "compute" and .stream.utilization_class == "memory"'
	equal "$(minos classes)" "$(minos classes)"
}

@test "the dendrogram matches SciPy's" {
	import_traces
	expected=$(jq -c .power_classes "$MINOS_TEST_DATA/expected.json")
	holds "$(minos classes --json)" ".power | .workloads == $expected.workloads and
		([.merge_heights, $expected.merge_heights] | transpose | all(.[0] - .[1] | near(0; 0.005))) and
		(.classes | map(.class)) == [\"Low-spike\", \"Mixed\", \"High-spike\"]"
}

@test "the bin width with the least error is stored, and decisions use it" {
	import_traces
	holds "$(minos classes --dry-run --json)" '.bin_width_stored == false'
	equal "$(sqlite3 minos.db 'SELECT count(*) FROM gpu_model')" 0
	sqlite3 minos.db "INSERT INTO gpu_model (name, bin_width) VALUES ('A100', 0.5)"
	before=$(minos neighbors fft --policy powercentric)
	result=$(minos classes --json)
	holds "$result" '.bin_width_stored and .bin_width == (.bin_widths | min_by(.p90_error).width)'
	after=$(minos neighbors fft --policy powercentric)
	equal "$after" "$(minos neighbors fft --policy powercentric --bin "$(jq .bin_width <<<"$result")")"
	[[ $after != "$before" ]]
}

@test "the classes are printed also when the store cannot be written" {
	import_traces
	sqlite3 minos.db "CREATE TRIGGER deny BEFORE INSERT ON gpu_model BEGIN SELECT RAISE(FAIL, 'denied'); END"
	minos classes --json >result 2>warning
	holds "$(<result)" '.bin_width_stored == false and (.power.merge_heights | length) == 15'
	contains "$(<warning)" "the bin width is not stored"
}

@test "two workloads without power logs are named, and not clustered" {
	two_references >table.csv
	minos import table.csv --gpu MI300X --tdp 750
	holds "$(minos classes --json)" '.utilization.k == null and .power.merge_heights == [] and
		.bin_width == null and (.workloads | map(.utilization_class)) == ["compute", "memory"]'
	contains "$(minos classes --csv)" "stream,,,memory"
}
