// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <profgen/base/clock.h>
#include <profgen/base/path.h>

#include "../process.h"
#include "copies.h"

/* A sound copy needs a few milliseconds, but it may have to wait for a CPU. */
#define PATIENCE_MICROSECONDS 200000

static void stop(struct running_copy *copy)
{
	if (copy->child.pid)
		child_kill(&copy->child);
	if (copy->shared) {
		munmap(copy->shared, sizeof(*copy->shared));
		close(copy->channel);
	}
	copy->child.pid = copy->pid = 0;
	copy->shared = NULL;
}

static bool send_word(const struct running_copy *copy, u64 word)
{
	return send(copy->channel, &word, sizeof(word), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

/* 0 if the copy has ended or hangs. */
static u64 receive_word(const struct running_copy *copy)
{
	u64 word;

	return recv(copy->channel, &word, sizeof(word), 0) == sizeof(word) ? word : 0;
}

/* Linux puts programs, heaps and stacks above the middle of the address space, or far below it. */
static u64 random_address(void)
{
	u64 half = 1ULL << (63 - __builtin_clzll((u64)__builtin_frame_address(0))), bits = 0;

	if (getentropy(&bits, sizeof(bits)))
		return 0;
	return (half / 2 + bits % (half / 2)) & -(u64)COPY_SIZE;
}

static bool start(const struct copies *copies, struct running_copy *copy, uid_t user, gid_t group)
{
	const struct timeval patience = { .tv_usec = PATIENCE_MICROSECONDS };
	int file __close = memfd_create("copy", MFD_CLOEXEC), ends[2];
	char *arguments[] = { copies->program, NULL };

	stop(copy);
	if (ftruncate(file, sizeof(*copy->shared)) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;

	void *shared =
		mmap(NULL, sizeof(*copy->shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	struct child child = {};
	bool started = shared != MAP_FAILED && !child_start(&child, arguments, ends[1], file, -1);

	close(ends[1]);
	if (shared == MAP_FAILED) {
		close(ends[0]);
		return false;
	}
	copy->child.pid = started ? child.pid : 0;
	copy->channel = ends[0];
	copy->cpu = -1;
	copy->shared = shared;
	copy->setup = (struct copy_setup){ random_address(), getpagesize(), user, group };
	return started &&
	       send(copy->channel, &copy->setup, sizeof(copy->setup), MSG_NOSIGNAL) > 0 &&
	       receive_word(copy) == COPY_DONE &&
	       !setsockopt(copy->channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
}

static void widen_to_clock(void *span, const struct process_mapping *mapping)
{
	struct address_span *clock = span;

	if (has_prefix(mapping->path, "[vvar"))
		*clock = (struct address_span){ clock->start ?: mapping->start, mapping->end };
}

struct error *copies_init(struct copies *copies)
{
	struct error *err = child_find_beside_us("profgen-copy", &copies->program);

	if (err)
		return err;
	process_for_each_mapping(getpid(), widen_to_clock, &copies->own_clock);
	if (!start(copies, copies->all, geteuid(), getegid()))
		return error_failure(
			"%s cannot run here; it needs seccomp filters, and leave to execute the code that it generates",
			copies->program);
	return NULL;
}

void copies_deinit(struct copies *copies)
{
	array_for_each(copy, copies->all) {
		stop(copy);
		vector_deinit(&copy->stable);
	}
	free(copies->program);
}

static bool overlap(struct address_span a, struct address_span b)
{
	return a.start < b.end && b.start < a.end;
}

static bool is_stable(const struct running_copy *copy, struct address_span span)
{
	vector_for_each(code, &copy->stable)
		if (overlap(*code, span))
			return true;
	return false;
}

static bool is_in_the_way(const struct running_copy *copy, struct address_span span)
{
	return overlap(span, (struct address_span){ copy->setup.address,
						    copy->setup.address + COPY_SIZE });
}

static void learn_mapping(void *owner, const struct process_mapping *mapping)
{
	struct running_copy *copy = owner;
	struct address_span span = { mapping->start, mapping->end };

	widen_to_clock(&copy->clock, mapping);
	if (!strcmp(mapping->access, "r-xp") && process_path_is_on_disk(mapping->path))
		vector_push(&copy->stable, span);
	if (is_in_the_way(copy, span))
		copy->pid = 0;
}

/* On failure the copy is stopped, so that the next one lies at another address. */
static bool bind_to(const struct copies *copies, struct running_copy *copy,
		    const struct burst_job *job)
{
	uid_t user;
	gid_t group;

	if (!process_read_owner(job->tid, &user, &group) ||
	    ((!copy->child.pid || copy->setup.user != user) && !start(copies, copy, user, group)))
		return false;
	copy->pid = job->pid;
	copy->stable.count = 0;
	copy->clock = (struct address_span){};
	process_for_each_mapping(job->tid, learn_mapping, copy);
	return copy->pid;
}

/* One that knows the process; else one that is free; else a new one; else the longest unused. */
static struct running_copy *choose(struct copies *copies, pid_t pid)
{
	struct running_copy *best = copies->all;

	array_for_each(copy, copies->all) {
		if (copy->pid == pid)
			return copy;
		if (first_of(compare(!!copy->pid, !!best->pid),
			     compare(!copy->child.pid, !best->child.pid),
			     compare(copy->last_use, best->last_use)) < 0)
			best = copy;
	}
	return best;
}

/* Returns how many were read. The kernel refuses a device's memory, which reading could change. */
static size_t read_pages(const struct running_copy *copy, pid_t tid, const volatile u64 *addresses,
			 size_t count)
{
	size_t size = copy->setup.page_size;
	struct iovec local = { copy->shared->pages, count * size }, remote[MOST_KEPT_PAGES];

	for (size_t i = 0; i < count; i++) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		remote[i] = (struct iovec){ (void *)(uintptr_t)addresses[i], size };
	return max(process_vm_readv(tid, &local, 1, remote, count, 0), (ssize_t)0) / size;
}

/* No other process can read these, but we have the same. write() fails where a load would trap. */
static bool read_clock(const struct copies *copies, const struct running_copy *copy, u64 offset)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const void *own = (const void *)(uintptr_t)(copies->own_clock.start + offset);
	ssize_t size = copy->setup.page_size;
	int file __close = memfd_create("clock", MFD_CLOEXEC);

	return offset < copies->own_clock.end - copies->own_clock.start &&
	       write(file, own, size) == size && pread(file, copy->shared->pages, size, 0) == size;
}

static enum page_answer serve_page(const struct copies *copies, const struct running_copy *copy,
				   const struct burst_job *job, u64 address)
{
	u64 page = address & -(u64)copy->setup.page_size;
	struct address_span span = { page, page + 1 };

	if (overlap(span, copy->clock))
		return read_clock(copies, copy, page - copy->clock.start) ? PAGE_CLOCK :
									    PAGE_ABSENT;

	bool stable = is_stable(copy, span);
	bool is_read = (stable || !job->released) && read_pages(copy, job->tid, &page, 1);

	if (is_read && stable)
		return PAGE_STABLE;
	return job->released ? PAGE_TOO_LATE : is_read ? PAGE_DATA : PAGE_ABSENT;
}

static void prepare(struct running_copy *copy, const struct burst_job *job, bool is_new)
{
	struct copy_shared *shared = copy->shared;
	size_t kept = is_new ? 0 : *(volatile u32 *)&shared->kept_count;

	if (copy->cpu != job->cpu)
		process_pin(copy->child.pid, copy->cpu = job->cpu);
	kept = min(kept, (size_t)MOST_KEPT_PAGES);
	kept = read_pages(copy, job->tid, shared->kept,
			  min(kept, (size_t)KEPT_BYTES / copy->setup.page_size));
	shared->refreshed = job->released ? 0 : kept;
	shared->forget = is_new;
	shared->thread = job->thread;
	shared->most_branches = job->most_branches;
	shared->wants_callers = job->wants_callers;
}

static bool converse(const struct copies *copies, const struct running_copy *copy,
		     const struct burst_job *job)
{
	u64 word = COPY_RUN, give_up = 0;

	while (send_word(copy, word) && (word = receive_word(copy))) {
		if (word == COPY_DONE)
			return true;
		give_up = give_up ?: clock_nanoseconds() + 1000ULL * PATIENCE_MICROSECONDS;
		if (clock_nanoseconds() > give_up)
			break;
		word = serve_page(copies, copy, job, word);
	}
	return false;
}

void copies_run(struct copies *copies, const struct burst_job *job, struct burst *burst)
{
	struct running_copy *copy = choose(copies, job->pid);
	bool is_new = copy->pid != job->pid;

	copy->last_use = ++copies->uses;
	if (!is_new || bind_to(copies, copy, job)) {
		prepare(copy, job, is_new);
		if (converse(copies, copy, job)) {
			*burst = copy->shared->burst;
			barrier();
			if (burst->ending < ENDING_NO_COPY && burst->frame_count <= MOST_FRAMES &&
			    burst->branch_count <= job->most_branches) {
				/* The code that faulted may have damaged the copy first. */
				if (burst->ending == ENDING_FAULT)
					stop(copy);
				return;
			}
		}
	}
	stop(copy);
	burst->ending = ENDING_NO_COPY;
	burst->branch_count = burst->frame_count = 0;
}

void copies_note_mapping(struct copies *copies, pid_t pid, struct address_span span, bool is_code)
{
	array_for_each(copy, copies->all) {
		if (copy->pid != pid)
			continue;
		if (is_stable(copy, span) || is_in_the_way(copy, span))
			copy->pid = 0;
		else if (is_code)
			vector_push(&copy->stable, span);
	}
}

void copies_forget(struct copies *copies, pid_t pid)
{
	array_for_each(copy, copies->all)
		if (!pid || copy->pid == pid)
			copy->pid = 0;
}
