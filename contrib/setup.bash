# Sourced by contrib/demo, contrib/check and .ci/run.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs what is missing of the Debian packages listed in the given files.
install_packages() {
	local package missing=()
	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian or Ubuntu; assuming the equivalents of:" \
			"$(cat "$@" | xargs)" >&2
		return
	fi
	while read -r package; do
		if [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) != installed* ]]; then
			missing+=("$package")
		fi
	done < <(sort -u "$@")
	((${#missing[@]})) || return 0
	echo "Installing with apt-get: ${missing[*]}" >&2
	as_root apt-get update -qq || echo "Going on with the lists at hand." >&2
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
		--no-install-recommends --no-upgrade "${missing[@]}" >/dev/null
}

# usage: configure DIR [CONFIGURE_OPTION]...
configure() {
	local dir=$1
	shift
	echo "Building in $dir" >&2
	[[ -x $top/configure ]] || autoreconf --install "$top" 2> >(grep -vE "installing|^libtoolize" >&2) >/dev/null
	mkdir -p "$dir"
	if (($#)) || [[ ! -e $dir/Makefile ]]; then
		(cd "$dir" && "$top/configure" --quiet "$@")
	fi
}

# usage: build DIR [CONFIGURE_OPTION]...
build() {
	configure "$@"
	make -s -j"$(nproc)" -C "$1" >/dev/null
}
