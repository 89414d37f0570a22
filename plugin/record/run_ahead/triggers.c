// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <profgen/base/clock.h>
#include <profgen/base/path.h>
#include <profgen/binary/elf_file.h>
#include <profgen/perfdata/perf_record.h>

#include "../process.h"
#include "triggers.h"

#define RING_BYTES (32 << 10)
/*
 * A thread's timer starts afresh, so a thread that lives for less than one period is never seen.
 * The timers therefore tick several times for each burst, and each CPU counts the ticks of all.
 */
#define USUAL_TICKS 10
#define SHORTEST_PERIOD 200000
#define LONGEST_PERIOD 2000000

static const struct perf_event_attr common = {
	.type = PERF_TYPE_SOFTWARE,
	.size = sizeof(common),
	.config = PERF_COUNT_SW_DUMMY,
	.exclude_kernel = true,
	.exclude_hv = true,
	.use_clockid = true,
	.clockid = CLOCK_MONOTONIC,
};

static int open_event(const struct perf_event_attr *attr, int target, int cpu, int ring,
		      unsigned long flags)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, target, cpu, -1,
			      flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 || (ring >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring)) ? -1 : fd;
}

static size_t ring_bytes(void)
{
	return max(RING_BYTES, getpagesize());
}

/* An event on ourselves owns each ring, so that it outlasts any of the program's threads. */
static bool open_rings(struct triggers *triggers)
{
	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		struct trigger trigger = { .cpu = cpu, .fd = open_event(&common, 0, cpu, -1, 0) };

		if (trigger.fd < 0 && errno == ENODEV)
			continue;
		trigger.ring = trigger.fd < 0 ? MAP_FAILED :
						mmap(NULL, getpagesize() + ring_bytes(), PROT_READ,
						     MAP_SHARED, trigger.fd, 0);
		if (trigger.ring == MAP_FAILED)
			return false;
		vector_push(&triggers->all, trigger);
	}
	return true;
}

static bool watch(struct triggers *triggers, const struct perf_event_attr *timer, int target,
		  unsigned long flags)
{
	vector_for_each(trigger, &triggers->all) {
		int fd = open_event(timer, target, trigger->cpu, trigger->fd, flags);

		if (fd >= 0)
			vector_push(&triggers->timers, fd);
		else if (errno != ESRCH)
			return false;
	}
	return true;
}

static bool watch_group(struct triggers *triggers, const struct perf_event_attr *timer,
			const char *name)
{
	char *path __free = process_cgroup_path(name);
	int folder __close = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	return folder >= 0 && watch(triggers, timer, folder, PERF_FLAG_PID_CGROUP);
}

static bool watch_processes(struct triggers *triggers, const struct perf_event_attr *timer,
			    const char *list, pid_t command)
{
	u64_vector pids __vector = {}, threads __vector = {};

	process_parse_list(list, &pids);
	if (!list)
		vector_push(&threads, (u64)command);
	vector_for_each(pid, &pids)
		process_list((pid_t)*pid, &threads);
	vector_for_each(tid, &threads)
		if (!watch(triggers, timer, (int)*tid, 0))
			return false;
	return true;
}

/*
 * A short timer must be set anew whenever its thread is switched, which is slow in a virtual
 * machine. So a low --freq slows these timers too. A cgroup's timers outlast its threads.
 */
static u64 ticks_per_burst(const struct record_settings *settings, u64 interval)
{
	u64 ticks = max((interval - 1) / LONGEST_PERIOD + 1,
			min(interval / SHORTEST_PERIOD, (u64)USUAL_TICKS));

	if (settings->frequency)
		ticks = min(ticks, interval * settings->frequency / 1000000000);
	return settings->cgroup || !ticks ? 1 : ticks;
}

struct error *triggers_open(struct triggers *triggers, const struct record_settings *settings,
			    pid_t command, u64 interval)
{
	struct perf_event_attr timer = common;

	timer.config = PERF_COUNT_SW_CPU_CLOCK;
	timer.wakeup_events = ticks_per_burst(settings, interval);
	/* A round period would fall in step with the program's timers and the kernel's tick. */
	timer.sample_period = interval / timer.wakeup_events / 1000 * 983 + 1;
	timer.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	timer.inherit = !settings->cgroup;
	/* Nothing tells of munmap(), so only a mapping of data shows that it has replaced code. */
	timer.mmap_data = true;
	timer.mmap = timer.mmap2 = timer.comm = timer.comm_exec = timer.task = true;
	elf_file_allow_many();
	if (open_rings(triggers) &&
	    (settings->cgroup ? watch_group(triggers, &timer, settings->cgroup) :
				watch_processes(triggers, &timer, settings->pids, command)))
		return NULL;
	return error_failure("cannot start its timers: %m%s",
			     errno == EMFILE ? "; raise the hard limit, ulimit -Hn" :
			     errno == EPERM  ? "; raise kernel.perf_event_mlock_kb" :
					       "");
}

union ring_record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		struct trigger_sample body;
	} sample;
	struct {
		struct perf_event_header header;
		u32 pid, parent, tid;
	} task;
	struct {
		struct mapping_record head;
		char path[32]; /* its start */
	} mapping;
};

enum ring_result {
	RING_RECORD,
	RING_EMPTY,
	RING_OVERRUN,
};

static u64 ring_head(const struct trigger *trigger)
{
	return __atomic_load_n(&trigger->ring->data_head, __ATOMIC_ACQUIRE);
}

static enum ring_result ring_next(const struct trigger *trigger, u64 *at, union ring_record *record)
{
	const u8 *data = (const u8 *)trigger->ring + getpagesize();
	size_t size = ring_bytes(), start = *at % size, first = min(sizeof(*record), size - start);

	if (*at == ring_head(trigger))
		return RING_EMPTY;
	memcpy(record, data + start, first);
	memcpy((u8 *)record + first, data, sizeof(*record) - first);
	atomic_thread_fence(memory_order_acquire);

	/* The kernel may be writing one more record than the head shows. */
	u64 head = ring_head(trigger);
	bool is_intact = head - *at < size - 2UL * PATH_MAX && record->header.size;

	*at = is_intact ? *at + record->header.size : head;
	return is_intact ? RING_RECORD : RING_OVERRUN;
}

struct trigger_sample trigger_wait(struct trigger *trigger)
{
	struct trigger_sample newest = {};
	union ring_record record;

	while (!newest.tid) {
		poll(&(struct pollfd){ trigger->fd, POLLIN, 0 }, 1, -1);
		while (ring_next(trigger, &trigger->samples_read, &record) == RING_RECORD)
			if (record.header.type == PERF_RECORD_SAMPLE)
				newest = record.sample.body;
	}
	return newest;
}

static void report_change(struct copies *copies, union ring_record *record)
{
	const struct mapping_record *mapping = &record->mapping.head;
	u32 type = record->header.type;

	if (type == PERF_RECORD_MMAP2) {
		record->mapping.path[sizeof(record->mapping.path) - 1] = '\0';
		copies_note_mapping(
			copies, (pid_t)mapping->pid,
			(struct address_span){ mapping->start, mapping->start + mapping->size },
			(mapping->protection & (PROT_WRITE | PROT_EXEC)) == PROT_EXEC &&
				mapping->flags & MAP_PRIVATE &&
				process_path_is_on_disk(record->mapping.path));
	} else if ((type == PERF_RECORD_COMM && record->header.misc & PERF_RECORD_MISC_COMM_EXEC) ||
		   ((type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
		    record->task.pid == record->task.tid)) {
		copies_forget(copies, (pid_t)record->task.pid);
	}
}

void triggers_report_changes(struct triggers *triggers, struct copies *copies)
{
	union ring_record record;
	enum ring_result result;

	vector_for_each(trigger, &triggers->all) {
		while ((result = ring_next(trigger, &trigger->changes_read, &record)) ==
		       RING_RECORD)
			report_change(copies, &record);
		if (result == RING_OVERRUN)
			copies_forget(copies, 0);
	}
}
