# The helpers alone, from Prolog= and Epilog=.

load ../support/cluster

setup_file() {
	cluster_create
	truncate -s 0 "$CLUSTER"/*/plugstack.conf
	for hook in prolog epilog; do
		write_job "$CLUSTER/$hook" "exec $CLUSTER/bin/minos-$hook $CLUSTER/\$SLURMD_NODENAME/minos.conf"
		echo "$hook=$CLUSTER/$hook" >>"$CLUSTER/etc/common.conf"
	done
	cluster_start
}
teardown_file() { cluster_stop; }
setup() { cluster_enter; }
teardown() { cluster_leave; }

@test "the site's rule caps a recurring job, and a user's variable does no harm" {
	import_references
	configure '[policy]' 'default_policy = perfcentric' 'method = paper'
	write_job job.sh 'minos-load memory,work_s=0.5'
	run_job job.sh
	holds "$(record)" '.cap_mhz == null and .timed == 1 and .name == "job.sh"'
	MINOS_POLICY=900 run_job job.sh
	holds "$(record)" '.cap_mhz == 1300 and .timed == 1'
}
