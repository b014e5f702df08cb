load ../support/common

setup() {
	export MINOS_PROGRAMS=$MINOS_BUILD
	TMPDIR=$(mktemp -d /tmp/minos-test.XXXXXX)
}

teardown() {
	rm -rf "$TMPDIR"
}

leaves_nothing_behind() {
	equal "$(ls "$TMPDIR")" ""
	[[ -z ${MINOS_TEST_ISOLATED-} ]] ||
		equal "$(pgrep --runstates D,R,S,T --list-full 'slurm|munge|minos')" ""
}

@test "the demo caps its job, saves energy and keeps its store" {
	TMPDIR=$TMPDIR run -0 "$MINOS_TOP/contrib/demo" --keep "$BATS_TEST_TMPDIR/kept"
	contains "$output" "minos: capped at"
	[[ -s $BATS_TEST_TMPDIR/kept/report.html ]]
	holds "$(minos jobs --json --store "$BATS_TEST_TMPDIR/kept/minos.db")" \
		'last | .cap_mhz < 2100 and .basis == "simulated" and .estimated_saving_j != null'
	leaves_nothing_behind
}

@test "Ctrl-C in the middle of the demo leaves nothing behind" {
	# With job control it gets a process group, and SIGINT, as in a terminal.
	set -m
	TMPDIR=$TMPDIR env --default-signal=INT "$MINOS_TOP/contrib/demo" >/dev/null 2>&1 3>&- &
	set +m
	await compgen -G "$TMPDIR/*/n?/minos/caps/*.json"
	kill -INT -- -$!
	wait $! || status=$?
	equal "$status" 130
	leaves_nothing_behind
}
