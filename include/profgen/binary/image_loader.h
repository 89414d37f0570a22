/* SPDX-License-Identifier: GPL-2.0-only */
/* Lays out an image from its files. */
#ifndef PROFGEN_IMAGE_LOADER_H
#define PROFGEN_IMAGE_LOADER_H

#include <profgen/binary/image.h>

/*
 * Takes over @executable, and needs image_deinit() even on failure. Without @debug_path, a
 * stripped binary's debug file is searched for; finding none is no error.
 */
__must_check struct error *image_load(struct image *image, struct elf_file *executable,
				      const char *debug_path, const string_vector *debug_dirs);

#endif
