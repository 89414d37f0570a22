// SPDX-License-Identifier: GPL-2.0-only
/*
 * A library to preload, which fails one allocation among those made for the product: by its code,
 * or by a library that it called. perf's own are left alone. The file $STARVE_PLAN holds a struct
 * plan, which all processes of a run share.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#define MAX_FRAMES 12
#define MAX_SITES 65536
#define SITE_DEPTH 5 /* in frames of the product */
#define NEXT(function)                                      \
	({                                                  \
		static typeof(function) *next;              \
		if (!next)                                  \
			next = dlsym(RTLD_NEXT, #function); \
		next;                                       \
	})

struct plan {
	uint64_t first, last; /* the numbers of the allocations to fail, from 1 */
	uint64_t threads;     /* 0 refuses the product's, so that the numbering is repeatable */
	uint64_t count;	      /* so far */
	/* The stacks of the first that failed and of a crash, innermost first. */
	struct frame {
		uint64_t offset;
		char path[248];
	} failure[MAX_FRAMES], crash[MAX_FRAMES];
	uint64_t sites[MAX_SITES]; /* for each allocation, a hash of its nearest callers */
};

struct walk {
	int own_frames, kept_frames;
	struct frame *kept; /* or NULL, to find the site */
	uint64_t site;
};

static struct plan *plan;

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* The innermost frame that is in no library decides. */
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
	struct walk *walk = argument;
	uintptr_t call = _Unwind_GetIP(context) - 1;
	struct dl_find_object object;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the two interfaces differ */
	if (_dl_find_object((void *)call, &object))
		return _URC_END_OF_STACK;

	const struct link_map *map = object.dlfo_link_map;
	const char *path = *map->l_name ? map->l_name : program_invocation_name;
	const char *name = basename(path);

	if (starts_with(name, "libstarve"))
		return _URC_NO_REASON;
	if (walk->kept) {
		struct frame *frame = &walk->kept[walk->kept_frames++];

		frame->offset = call - map->l_addr;
		strncpy(frame->path, path, sizeof(frame->path) - 1);
		return walk->kept_frames < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
	}
	walk->site = walk->site * 1000003 + call - map->l_addr;
	if (starts_with(name, "profgen"))
		return ++walk->own_frames < SITE_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
	return starts_with(name, "lib") ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void note_crash(int number)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): the process is lost anyway */
	_Unwind_Backtrace(visit, &(struct walk){ .kept = plan->crash });
	signal(number, SIG_DFL);
	raise(number);
}

__attribute__((constructor)) static void map_plan(void)
{
	const char *path = getenv("STARVE_PLAN");
	int fd = path ? open(path, O_RDWR) : -1;
	void *mapped = mmap(NULL, sizeof(*plan), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		abort();
	close(fd);
	plan = mapped;
	signal(SIGSEGV, note_crash);
	signal(SIGABRT, note_crash);
}

/* Where the product made the present call, or 0 if it did not. */
static uint64_t find_site(void)
{
	struct walk walk = {};

	if (plan)
		_Unwind_Backtrace(visit, &walk);
	return walk.own_frames ? walk.site : 0;
}

static bool fails(void)
{
	uint64_t site = find_site();

	if (!site)
		return false;

	uint64_t number = __atomic_add_fetch(&plan->count, 1, __ATOMIC_RELAXED);

	if (number <= MAX_SITES)
		plan->sites[number - 1] = site;
	if (number < plan->first || number > plan->last)
		return false;
	if (number == plan->first)
		_Unwind_Backtrace(visit, &(struct walk){ .kept = plan->failure });
	errno = ENOMEM;
	return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
void *malloc(size_t size)
{
	return fails() ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
	return fails() ? NULL : NEXT(calloc)(count, size);
}

void *realloc(void *old, size_t size)
{
	return size && fails() ? NULL : NEXT(realloc)(old, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return fails() ? NULL : NEXT(aligned_alloc)(alignment, size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		   void *argument)
{
	if (find_site() && !plan->threads)
		return EAGAIN;
	return NEXT(pthread_create)(thread, attributes, run, argument);
}

/* Thousands of runs would spend their time waiting for the disk. */
int fsync(int fd __attribute__((unused)))
{
	return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
