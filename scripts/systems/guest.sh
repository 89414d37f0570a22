# SPDX-License-Identifier: GPL-2.0-only
# The part of on-system for AArch64. The guest runs from an initramfs: the root's, which is made
# once, and after it one with the job. It hands back the job's folder as a tar file on a disk.
# shellcheck shell=sh disable=SC2154 # on-system sets the variables

archive() {
	cpio --create --format=newc --quiet
}

fill_arm64() {
	libraries=$("$checkout/scripts/bootstrap" --list build | grep ^lib)
	programs='linux-perf busybox-static dash mawk astyle ripgrep shfmt'
	debootstrap bookworm "$1" "$libraries $programs linux-image-cloud-arm64" \
		--variant=extract --arch=arm64
	(
		cd "$1" || exit
		cp lib/modules/*/kernel/drivers/*/virtio.ko lib/modules/*/kernel/drivers/*/virtio_*.ko lib
		find bin etc lib usr \( -path lib/modules -o -path usr/share -o -path usr/include \
			-o -name 'linux-image-*' -o -name 'perl*' -o -name 'python3*' -o -name gconv \
			-o -name '*.a' \) -prune -o -print | archive >initramfs
	)
}

# The cross compiler would prefer its own C library, which may be newer than the root's.
cross_install() {
	headers="-isystem $root/usr/include/aarch64-linux-gnu -isystem $root/usr/include"
	headers="$headers -idirafter $root/usr/include/libiberty"
	flock "$build" make -s -j"$(nproc)" -C "$checkout" O="build/systems/$system" \
		CC="aarch64-linux-gnu-gcc --sysroot=$root" CPPFLAGS="$headers" \
		LDFLAGS="-B$root/usr/lib/aarch64-linux-gnu" \
		"build/systems/$system/oracle" \
		install DESTDIR="$1" prefix=/usr perfexecdir=/usr/lib/perf-core >/dev/null
	cp "$build/oracle" "$1/usr/libexec/perf-profgen"
}

enter() {
	fill arm64
	root=$roots/arm64
	mkdir "$scratch/files"
	[ -z "$install" ] || cross_install "$scratch/files"
	cp -a . "$scratch/files/job"
	cp "$checkout/scripts/systems/init" "$scratch/files"
	for word; do
		printf "'%s' " "$(printf %s "$word" | sed "s/'/'\\\\''/g")"
	done >"$scratch/files/command"
	(cd "$scratch/files" && find . | archive) | cat "$root/initramfs" - >"$scratch/initramfs"
	truncate --size=2G "$scratch/disk"

	# Without -icount, the PMU counts no instructions.
	qemu-system-aarch64 -M virt -cpu cortex-a72 -icount 1 -m 2G -nic none -no-reboot \
		-display none -monitor none -serial stdio \
		-drive "file=$scratch/disk,format=raw,if=none,id=disk" -device virtio-blk-device,drive=disk \
		-kernel "$root"/boot/vmlinuz-* -initrd "$scratch/initramfs" \
		-append 'console=ttyAMA0 loglevel=1 panic=-1 cryptomgr.notests' </dev/null

	status=$(tar -xOf "$scratch/disk" status) || die "the guest ended before its command did"
	tar -xf "$scratch/disk" --touch --strip-components=1 job
	return "$status"
}
