# SPDX-License-Identifier: GPL-2.0-only
# Runs in the AArch64 guest, and leaves what check_arm64.py judges.
# shellcheck shell=sh

# keep NAME COMMAND...
keep() {
	name=$1
	shift
	"$@" >"$name.out" 2>"$name.err"
	echo $? >"$name.status"
}

# record NAME ARGUMENT...
record() {
	data=$1.data
	shift
	perf record --quiet --no-bpf-event -o "$data" "$@"
}

# reports NAME: perf's and ours.
reports() {
	keep "$1.perf" perf report -i "$1.data" --stdio --no-children -g none --no-inline -s comm,dso,sym
	keep "$1.report" perf profgen -i "$1.data" --skid=none
}

# Emulated interrupts are slow, and the kernel would lower the rate of samples.
echo 10000000 >/proc/sys/kernel/perf_event_max_sample_rate
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

record sides -g -e cycles:u -c 100003 ./sides
reports sides
keep sides.folded perf profgen -i sides.data --format=folded --weight=samples --inline=0
keep sides.callers perf report -i sides.data --stdio --no-children --no-inline -s sym \
	-g folded,0,caller,count

record kernel -e cycles:k -c 100003 dd if=/dev/zero of=/dev/null count=5000 status=none
reports kernel

# QEMU misses most overflows of the event for instructions.
record mix -e cycles:upp -c 211 ./mix
keep mix.profile perf profgen -v -i mix.data --binary=mix --format=text
keep mix.addresses perf profgen -i mix.data --binary=mix --leading-ip-only --skid=none \
	--skip-symbolization --use-offset=0

keep record perf profgen record -- ./sides
keep recorded perf profgen -v --binary=sides -o recorded.prof
keep streamed perf profgen record --binary=sides -o streamed.prof -- ./sides

while read -r language command; do
	eval "keep oracle.$language /usr/libexec/perf-profgen/oracle $command" </dev/null
done <oracle.commands

# A process that is already running, in a control group of its own, beside one that is not in it.
# The kernel gives groups perf's controller only once some other is turned on, as systemd does.
mkdir -p /cgroups && mount -t cgroup2 none /cgroups && echo +pids >/cgroups/cgroup.subtree_control
mkdir /cgroups/service
sh -c 'echo $$ >/cgroups/service/cgroup.procs; exec nice -n 19 dd if=/dev/zero of=/dev/null' &
inside=$!
nice -n 19 sha256sum /dev/zero &
outside=$!
# A busy second takes the emulator many.
sleep 0.1
folded='--format=folded --weight=samples --duration=0.2'
# shellcheck disable=SC2086 # split on purpose
{
	keep system perf profgen record --all-cpus $folded
	keep cgroup perf profgen record --cgroup=service $folded
	keep attached perf profgen record --pid=$inside $folded
}
keep cgroup-bursts perf profgen record --cgroup=service --burst-rate=2000 --duration=0.2 -i group.data
keep cgroup-branches perf script -i group.data -F comm,event
keep alive kill $inside $outside
