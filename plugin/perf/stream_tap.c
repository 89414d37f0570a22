// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/memory.h>

#include "stream_tap.h"

void stream_tap_start(struct stream_tap *tap, FILE **standard, cookie_write_function_t *hear,
		      void *owner)
{
	FILE *stream =
		memory_require(fopencookie(owner, "w", (cookie_io_functions_t){ .write = hear }));

	/* A buffer would hide where each of perf's calls starts. */
	setbuf(stream, NULL);
	*tap = (struct stream_tap){ standard, *standard, stream };
	*standard = stream;
}

void stream_tap_stop(struct stream_tap *tap)
{
	if (!tap->stream)
		return;
	*tap->standard = tap->replaced;
	fclose(take(tap->stream));
}
