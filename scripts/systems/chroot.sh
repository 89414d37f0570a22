# SPDX-License-Identifier: GPL-2.0-only
# The part of on-system for Debian 13. A run sees the root through an overlay that ends with it.
# shellcheck shell=sh disable=SC2154 # on-system sets the variables

backported='linux-perf linux-source libdw1t64 libdw-dev libelf1t64 libelf-dev libdebuginfod1t64'

fill_debian13() {
	# The C library's debug info is the compressed DWARF that users meet first.
	packages="$("$checkout/scripts/bootstrap" --list check) libc6-dbg"
	debootstrap trixie "$1" "$packages" --variant=apt --skip=cleanup/apt/lists
	echo "deb $mirror trixie-backports main" >>"$1/etc/apt/sources.list"
}

# Only the files that differ from debian13's.
fill_backports() {
	mkdir "$1" "$1.work"
	# shellcheck disable=SC2046,SC2086 # a list
	in_overlay "$roots/debian13" "$1" "$1.work" env DEBIAN_FRONTEND=noninteractive sh -ec \
		'apt-get -q update; apt-get -qy install --no-install-recommends "$@"; apt-get clean' sh \
		$(printf '%s/trixie-backports ' $backported)
	rm -rf "$1.work"
}

# in_overlay LAYERS UPPER WORK COMMAND...
in_overlay() {
	# perf enters the mounts of any live process whose ID a recording has. So no process outside
	# is visible.
	unshare --mount --pid --fork --kill-child "$checkout/scripts/systems/overlay" \
		"$scratch" "$checkout" "$build" "$@"
}

enter() {
	fill debian13
	layers=$roots/debian13
	if [ "$system" = backports ]; then
		fill backports
		layers=$roots/backports:$layers
	fi
	# shellcheck disable=SC2016 # expanded inside
	[ -z "$install" ] || set -- sh -ec \
		'flock "$0/build" make -s -j"$(nproc)" -C "$0" install prefix=/usr >/dev/null; exec "$@"' \
		"$checkout" "$@"
	in_overlay "$layers" "$scratch/upper" "$scratch/work" "$@"
}
