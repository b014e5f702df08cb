# Loaded by every bats file.

bats_require_minimum_version 1.5.0
PATH=$MINOS_BUILD:$PATH:/usr/sbin:/sbin
umask 022

die() {
	printf '%s\n' "$@" >&2
	return 1
}

need_data() {
	[[ -d $MINOS_TEST_DATA ]] || skip "MINOS_TEST_DATA is absent"
}

need_isolation() {
	[[ -n ${MINOS_TEST_ISOLATED-} ]] || skip "it needs root and namespaces"
}

# usage: equal ACTUAL EXPECTED
equal() {
	[[ $1 == "$2" ]] || die "expected: $2" "     got: $1"
}

# usage: contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || die "expected to find: $2" "in: $1"
}

# usage: lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] || die "did not expect: $2" "in: $1"
}

# usage: holds JSON JQ_CONDITION
holds() {
	[[ $(jq "def near(x; tolerance): . - x | fabs <= tolerance; $2" <<<"$1") == true ]] ||
		die "expected: $2" "of: $1"
}

# Retries a command until it succeeds.
await() {
	local deadline=$((SECONDS + ${AWAIT_S:-90}))
	until "$@"; do
		((SECONDS < deadline)) || die "gave up waiting for: $*" || return
		sleep 0.05
	done
}

# Makes the test's directory a machine with simulated GPUs and no Slurm.
use_machine() {
	cd "$BATS_TEST_TMPDIR" || return
	export MINOS_CONF=$PWD/minos.conf
	cat >"$MINOS_CONF" <<EOF
[policy]
min_runtime_s = 0.1
trusted_users = $(id -un)
[node]
name = here
state_dir = $PWD/state
helper_dir = $MINOS_BUILD
log_file = $PWD/minos.log
[store]
path = $PWD/minos.db
[sampler]
window_s = 0.05
[gpu]
backend = simulated
[simulated]
dir = $PWD/gpus
EOF
}

# Adds lines to the machine's minos.conf; later lines win.
configure() {
	printf '%s\n' "$@" >>"$MINOS_CONF"
}

# Prints a sweep table of a compute-bound and a memory-bound workload.
two_references() {
	cat <<EOF
workload,clock_mhz,runtime_s,power_w,sm_util,dram_util
dense,2100,100,700,85,10
dense,1950,104,620,86,9.6
dense,1700,112,520,88,8.9
dense,1300,131,400,90,7.6
stream,2100,100,530,15,60
stream,1950,100.2,490,16,59.9
stream,1700,100.5,450,18,59.7
stream,1300,101.2,390,24,59.3
EOF
}
