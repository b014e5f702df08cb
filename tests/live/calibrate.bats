load ../support/common

setup() { use_machine; }

calibrate() { "$BATS_TEST_DIRNAME/../../contrib/calibrate" "$@"; }

@test "calibrate combines its loads" {
	run -0 calibrate --list
	equal "${#lines[@]} ${lines[0]} ${lines[-1]}" "70 idle+idle+idle+idle disk+disk+disk+disk"
	run -2 calibrate --loads gpu
}

@test "calibrate records one table, in which each load shows" {
	command -v stress-ng || skip "stress-ng is absent"
	need_isolation
	calibrate --seconds 1 --slots 1 --dir . -- --counters 16 \
		--event sw_page_faults >table.csv
	equal "$(grep -c ^timestamp table.csv)" 1
	rates=$(sqlite3 -json :memory: '.import --csv table.csv t' 'SELECT benchmark,
		max(os_net_tx_bytes + 0) AS network, max(os_cpu_user_pct + 0) AS cpu FROM t GROUP BY 1 ORDER BY min(rowid)')
	holds "$rates" 'map(.benchmark) == ["idle", "cpu", "memory", "network", "disk"] and
		.[0].network == 0 and .[3].network > 1e4 and .[1].cpu > 0'
}

@test "with a peer, the network load is iperf3's, and its failure is passed on" {
	command -v stress-ng || skip "stress-ng is absent"
	mkdir bin
	printf '%s\n' '#!/bin/sh' 'echo "$@" >arguments; exit 4' >bin/iperf3
	chmod +x bin/iperf3
	PATH=$PWD/bin:$PATH run -1 calibrate --seconds 1 --slots 2 --loads network --peer localhost
	contains "$output" "exited with 4"
	equal "$(cat arguments)" "--client localhost --time 1 --parallel 2"
}
