# The fits to the public tables of counters, for their tests and their benchmark.

# usage: fit_xu3 TABLE [OPTION]...
fit_xu3() {
	minos model fit "$@" --target 'A15 Power(W)' --group Benchmark \
		--exclude 'A15 Voltage(V)' --exclude 'A15 Current(A)' \
		--exclude '#Timestamp' --exclude 'Run(#)' \
		--validate parsec.dedup,parsec.freqmine,parsec.streamcluster,splash2x.barnes,splash2x.fmm
}

# Holds out rows 101-200, 301-400 and so on.
# usage: fit_xeon TABLE [OPTION]...
fit_xeon() {
	awk '{ print $0 "," (NR == 1 ? "part" : int((NR - 2) / 100) % 2 ? "odd" : "even") }' "$1" |
		minos model fit - "${@:2}" --target platform_power --exclude timestamp \
			--group part --validate odd
}
