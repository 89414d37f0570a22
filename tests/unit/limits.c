// SPDX-License-Identifier: GPL-2.0-only
/* The limits that tests/robustness/test_limits.py cannot reach in little memory. */
#include <profgen/counts/counts.h>

#include "check.h"

static void an_object_that_no_place_can_name_is_refused(void)
{
	struct counts counts;
	u32 number;

	CHECK(!counts_init(&counts));
	CHECK(place_object(place_of(MAX_OBJECTS - 1, 0)) == MAX_OBJECTS - 1);

	size_t real = counts.objects.count;

	counts.objects.count = MAX_OBJECTS;

	struct error *err = counts_add_keyed_object(&counts, OBJECT_FILE, "one more",
						    (struct object_key){}, &number);

	CHECK(err && strstr(err->text, "more than 16777216 mapped objects"));
	error_destroy(err);
	counts.objects.count = real;
	counts_deinit(&counts);
}

int main(void)
{
	an_object_that_no_place_can_name_is_refused();
	return 0;
}
