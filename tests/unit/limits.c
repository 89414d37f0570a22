// SPDX-License-Identifier: GPL-2.0-only
/* The limits that tests/robustness/test_limits.py cannot reach in little memory. */
#include <unistd.h>

#include <profgen/base/task.h>
#include <profgen/counts/counts.h>

#include "check.h"

static void an_object_that_no_place_can_name_is_refused(void)
{
	struct counts counts;
	u32 number;

	counts_init(&counts);
	CHECK(place_object(place_of(MAX_OBJECTS - 1, 0)) == MAX_OBJECTS - 1);

	size_t real = counts.objects.count;

	counts.objects.count = MAX_OBJECTS;

	struct error *err =
		counts_add_object(&counts, OBJECT_FILE, "one more", (struct object_key){}, &number);

	CHECK(err && strstr(err->text, "more than 16777216 mapped objects"));
	error_destroy(err);
	counts.objects.count = real;
	counts_deinit(&counts);
}

static void go_to_root(void *argument __unused)
{
	CHECK(!chdir("/"));
}

/* Else perf could not enter a container's mount namespace while the task runs. */
static void a_task_has_its_own_working_directory(void)
{
	char folder[8];
	struct task task;

	tasks_limit(2);
	CHECK(!chdir("/proc") && task_start(&task, go_to_root, NULL));
	task_wait(&task);
	CHECK(getcwd(folder, sizeof(folder)));
	CHECK_TEXT(folder, "/proc");
}

int main(void)
{
	a_task_has_its_own_working_directory();
	an_object_that_no_place_can_name_is_refused();
	return 0;
}
