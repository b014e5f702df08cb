# Real accounts that exist only in the test's mount namespace.

# Changes to /etc go to memory from here on.
use_private_etc() {
	local layer
	layer=$(mktemp -d /dev/shm/etc.XXXXXX)
	mkdir "$layer"/{upper,work}
	mount -t overlay overlay -o "lowerdir=/etc,upperdir=$layer/upper,workdir=$layer/work" /etc
}

add_accounts() {
	local name
	for name; do
		id "$name" &>/dev/null || useradd --no-log-init --user-group "$name"
	done
}

# usage: as USER COMMAND...
as() {
	setpriv --reuid="$1" --regid="$1" --init-groups "${@:2}"
}

# Runs a command as a root who, as under root squash, is a stranger to other
# accounts' files and cannot give a file away, but can still act as any user.
squashed() {
	setpriv --bounding-set=-dac_override,-dac_read_search,-chown,-fowner "$@"
}
