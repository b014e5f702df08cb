# The .deb, installed for real, so only in the chroot of .ci/stages/trixie.

load ../support/cluster

PLUGIN=/usr/lib/minos/spank_minos.so

setup_file() {
	[[ -n ${MINOS_TEST_DEB-} && $(cat /etc/debian_chroot) == minos-trixie ]] ||
		skip "it installs a package, so it needs the chroot"
	cluster_create
	rm "$CLUSTER"/bin/*
	for host in etc n1 n2; do
		echo "optional $PLUGIN config=$CLUSTER/$host/minos.conf" >"$CLUSTER/$host/plugstack.conf"
	done
	configure '[node]' 'helper_dir = /usr/libexec/minos'
	dpkg --install "$MINOS_TEST_DEB"
	cluster_start
}
teardown_file() { cluster_stop; }

setup() {
	PATH=/usr/sbin:/usr/bin:/usr/libexec/minos
	dpkg --install "$MINOS_TEST_DEB"
	cluster_enter
	write_job wait.sh 'touch started' 'until [ -e go ]; do sleep 0.1; done'
}

teardown() {
	touch go
	dpkg --purge minos
}

start_capped_job() {
	submit -w n1 --minos=1400 wait.sh
	await test -e started
	holds "$(on n1 minos status --json)" '.caps | map(.cap_mhz) == [1400]'
}

# Prints the node's caps, whether or not the package is there.
caps() {
	on n1 "$MINOS_BUILD/minos" status --json | jq -c '.caps | map(.cap_mhz)'
}

@test "the package is tied to Slurm's release, and the doctor agrees" {
	release=$(sinfo --version | grep -oE '[0-9]+\.[0-9]+' | head -n 1)
	contains "$(dpkg-deb --field "$MINOS_TEST_DEB" Version)" "+slurm$release"
	contains "$(dpkg-deb --field "$MINOS_TEST_DEB" Depends)" "slurm-wlm-basic-plugins (>= $release)"
	contains "$(dpkg-deb --field "$MINOS_TEST_DEB" Breaks)" "slurm-wlm-basic-plugins (>= $release.999)"
	run -0 on n1 minos doctor
}

@test "the demo runs from the package, for an ordinary user" {
	run -0 setpriv --reuid nobody --regid nogroup --clear-groups minos-demo
	contains "$output" "minos: capped at"
}

@test "an upgrade keeps a running job's cap, restores it and records the job" {
	dpkg-deb --raw-extract "$MINOS_TEST_DEB" newer
	sed -i 's/^Version: .*/&.1/' newer/DEBIAN/control
	dpkg-deb -Znone --build newer newer.deb
	start_capped_job
	dpkg --install newer.deb
	equal "$(caps)" '[1400]'
	touch go
	finish
	equal "$(caps)" '[]'
	holds "$(minos jobs --json)" 'map([.cap_mhz, .ending, .disturbance]) == [[1400, "completed", null]]'
}

@test "removal lifts a running job's cap, and scripts that say --minos still run" {
	start_capped_job
	on n1 dpkg --remove minos
	equal "$(caps)" '[]'
	touch go
	finish
	contains "$(scontrol show job "$JOB")" JobState=COMPLETED

	write_job old.sh '#SBATCH --minos=perfcentric --minos-tag=old --minos-trace' \
		'srun --minos-slowdown=3 --minos-power=p95:1.2 echo ran'
	run_job old.sh
	equal "$(job_output)" ran
	equal "$(sinfo --noheader --list-reasons)" ""

	dpkg --purge minos
	[[ ! -e ${PLUGIN%/*} ]]
	run ! sbatch old.sh
}
