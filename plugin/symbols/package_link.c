// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdio.h>

#include <profgen/base/buffer.h>
#include <profgen/base/path.h>

#include "package_link.h"

bool package_is_readable(void)
{
	return strverscmp(dwfl_version(NULL), "0.191") >= 0;
}

/* libdw would follow a symbolic link back. */
static struct error *copy_file(const struct elf_file *file, const char *path)
{
	int fd __close = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct buffer out __buffer = { .has_sink = true, .sink = fd };
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);

	buffer_add(&out, bytes, size);
	return buffer_finish(&out);
}

static void remove_all(void *owner)
{
	const struct package_link *link = owner;
	const char *paths[] = { link->package, link->binary, link->folder };

	array_for_each(path, paths)
		if (*path)
			remove(*path);
}

static struct error *fill_folder(struct package_link *link, const struct elf_file *file,
				 const char *package)
{
	if (!mkdtemp(link->folder))
		return error_failure("cannot make %s for --dwp: %m; set $TMPDIR", link->folder);
	memory_hook_add(&link->hook, remove_all, link);

	/* The link is in another folder, so it cannot hold a relative path. */
	char *target __free =
		path_format("%s%s", *package == '/' ? "" : "/proc/self/cwd/", package);

	link->binary = path_format("%s/binary", link->folder);
	link->package = path_format("%s.dwp", link->binary);

	struct error *err = symlink(target, link->package) ? error_failure("%m") :
							     copy_file(file, link->binary);

	return err ? error_wrap(err, "--dwp needs a copy of %s in $TMPDIR", file->path) : NULL;
}

struct error *package_link_init(struct package_link *link, const struct elf_file *file,
				const char *package)
{
	const char *temporary = getenv("TMPDIR");

	if (access(package, R_OK))
		return error_failure("cannot read %s: %m; check --dwp", package);
	if (!package_is_readable())
		return error_failure(
			"--dwp needs elfutils 0.191 or later, and this is %s; leave it out and put the .dwo files back",
			dwfl_version(NULL));
	link->folder =
		path_format("%s/.profgen-XXXXXX", temporary && *temporary ? temporary : P_tmpdir);
	memory_hold_failure();

	struct error *err = fill_folder(link, file, package);

	memory_release_failure();
	return err;
}

void package_link_deinit(struct package_link *link)
{
	remove_all(link);
	memory_hook_drop(&link->hook);
	free(link->package);
	free(link->binary);
	free(link->folder);
}
