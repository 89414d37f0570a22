/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One executable or library: its image and instructions, which binary/ reads, joined with its debug
 * info. The instructions and the debug info are read when first asked for, or ahead by a thread.
 */
#ifndef PROFGEN_LOADED_BINARY_H
#define PROFGEN_LOADED_BINARY_H

#include <stdatomic.h>

#include <profgen/base/task.h>
#include <profgen/binary/call_frames.h>
#include <profgen/binary/code.h>
#include <profgen/symbols/debug_info.h>

struct binary {
	struct image image;
	const string_vector *debug_dirs;
	struct call_frames call_frames;

	/* The rest is private. */
	bool debug_loaded;
	struct error *debug_error;
	struct code code;
	struct debug_info debug_info;
	struct task loader;   /* while it runs, it owns all to do with the debug info */
	pthread_mutex_t lock; /* for what follows, and held by the loader while it decodes */
	u64_vector expected;
	bool loading;		 /* the loader will look at `expected` again */
	atomic_bool code_in_use; /* the loader must no longer touch `code` */
};

/* Takes over @executable. @debug_path may be NULL. @debug_dirs must outlive the binary. */
__must_check struct error *binary_create(struct elf_file *executable, const char *debug_path,
					 const string_vector *debug_dirs, struct binary **binary);
void binary_destroy(struct binary *binary);

/* Starts to read the debug info on another core, so that it is ready when the samples end. */
void binary_preload(struct binary *binary);

/* Another thread reads the debug info of @addresses, and decodes them until binary_code(). */
void binary_expect(struct binary *binary, const u64_vector *addresses);

/* The results belong to the binary. A failure is given again on each call. */
__must_check struct error *binary_code(struct binary *binary, struct code **code);
__must_check struct error *binary_debug_info(struct binary *binary, struct debug_info **info);

/* As binary_debug_info(), for what can do without: NULL if it has none, or it cannot be read. */
struct debug_info *binary_debug_info_if_any(struct binary *binary);

/* As binary_code(), but an architecture with no decoder is no error; see code.h. */
struct code *binary_code_or_bytes(struct binary *binary);

static inline const char *binary_path(const struct binary *binary)
{
	return binary->image.executable->path;
}

#endif
