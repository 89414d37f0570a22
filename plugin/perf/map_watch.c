// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include <profgen/map_watch.h>
#include <profgen/message.h>

static bool contains(const char *bytes, size_t size, const char *text)
{
	return memmem(bytes, size, text, strlen(text));
}

static ssize_t overhear(void *cookie, const char *line, size_t size)
{
	struct map_watch *watch = cookie;

	watch->changes++;
	if (contains(line, size, "PERF_RECORD_"))
		watch->proven |= contains(line, size, "PERF_RECORD_MMAP");
	else if (contains(line, size, "trace error") && !watch->trace_errors++)
		message_warning("perf:%.*s", (int)size - (line[size - 1] == '\n'), line);
	return (ssize_t)size;
}

struct error *map_watch_start(struct map_watch *watch)
{
	watch->stream = fopencookie(watch, "w", (cookie_io_functions_t){ .write = overhear });
	if (!watch->stream)
		return &error_no_memory;
	setlinebuf(watch->stream);
	watch->replaced = stdout;
	stdout = watch->stream;
	return NULL;
}

void map_watch_stop(struct map_watch *watch)
{
	if (!watch->stream)
		return;
	stdout = watch->replaced;
	fclose(take(watch->stream));
}

u64 map_watch_address_space(struct map_watch *watch, u32 pid, u8 cpumode)
{
	/* In other modes perf looks up addresses elsewhere, or not at all. */
	if (watch->proven &&
	    (cpumode == PERF_RECORD_MISC_USER || cpumode == PERF_RECORD_MISC_KERNEL))
		return watch->changes << 32 | pid;
	watch->changes += 2;
	return (watch->changes - 1) << 32 | pid;
}
