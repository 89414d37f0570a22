/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What sets vmlinux and modules apart from programs. Their offsets are not those of the file: they
 * count from _text, or from the start of the loaded module.
 */
#ifndef PROFGEN_KERNEL_IMAGE_H
#define PROFGEN_KERNEL_IMAGE_H

#include <profgen/binary/image.h>

/*
 * Some kernels show perf only _stext, and only vmlinux knows how far that is from _text. Such a
 * kernel's offsets put _stext here.
 */
#define KERNEL_STEXT_OFFSET (1ULL << 36)

bool elf_file_is_kernel(const struct elf_file *file);
bool elf_file_is_module(const struct elf_file *file);

/* What perf calls the module at @path, as "[dm_mod]" for dm-mod.ko.xz. The caller frees it. */
char *kernel_module_name(const char *path);

/* Turns the file offsets of vmlinux's segments into ours, and finds the patch sites of either. */
void kernel_image_finish(struct image *image);

/* Whether the kernel turns the call or jump at @address into a no-op, or back, as it runs. */
bool kernel_image_patches(const struct image *image, u64 address);

#endif
