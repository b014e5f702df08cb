# The helpers alone, from Prolog= and Epilog=.

load ../support/cluster

setup_file() {
	cluster_create
	truncate -s 0 "$CLUSTER"/*/plugstack.conf
	for hook in prolog epilog; do
		# Newer releases put UUIDs here, and ROCm counts from 0 in each job.
		write_job "$CLUSTER/$hook" 'export CUDA_VISIBLE_DEVICES=GPU-8d0ec1b2 ROCR_VISIBLE_DEVICES=0' \
			"exec $CLUSTER/bin/minos-$hook $CLUSTER/\$SLURMD_NODENAME/minos.conf"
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

@test "the capped GPU is Slurm's, whatever the vendors' variables say" {
	configure '[policy]' 'default_policy = 1500'
	submit -w n1 --wrap 'until [ -e go ]; do sleep 0.05; done'
	await on n1 minos status --check capped
	submit -w n1 --wait --wrap "MINOS_CONF=$CLUSTER/n1/minos.conf minos status --check capped --gpu sim1"
	finish
	touch go
	holds "$(record)" '.cap_mhz == 1500 and [.devices[].address] == ["sim1"]'
}
