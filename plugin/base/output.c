// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <profgen/base/output.h>
#include <profgen/base/path.h>

#define MAX_LINKS 40

struct error *output_error(const struct output *output)
{
	if (errno == EINTR)
		return &error_interrupted;
	if (errno == EMFILE)
		return error_failure(
			"cannot write %s: %m; each sampled binary stays open, so raise the hard limit, ulimit -Hn",
			output->name);
	return error_failure("cannot write %s: %m; choose another place with -o", output->name);
}

/* Like realpath(), but the file, or the end of a chain of links, need not exist yet. */
static char *resolve_target(const char *name)
{
	char *path __free = memory_strdup(name);

	for (int links = 0; links <= MAX_LINKS; links++) {
		char *parent __free = path_directory(path);
		char *directory __free = memory_watch(realpath(parent, NULL));
		char link[PATH_MAX] = "";

		if (!directory)
			return NULL;
		if (readlink(path, link, sizeof(link) - 1) < 0)
			return path_format("%s/%s", directory, path_name(path));
		free(path);
		path = link[0] == '/' ? memory_strdup(link) : path_format("%s/%s", directory, link);
	}
	errno = ELOOP;
	return NULL;
}

static bool is_standard_output(const struct output *output)
{
	struct stat standard;

	/* Replacing /dev/stdout would cut it off from the shell's redirection. */
	return !strncmp(output->name, "/dev/", 5) && strcmp(output->name, "/dev/null") != 0 &&
	       !fstat(STDOUT_FILENO, &standard) && same_file(&standard, &output->status);
}

struct error *output_init(struct output *output, const char *name)
{
	*output = (struct output){ .name = memory_strdup(name) };
	if (!strcmp(name, "-")) {
		output->kind = OUTPUT_STANDARD;
		output->existed = !fstat(STDOUT_FILENO, &output->status);
		return output->existed ? NULL : output_error(output);
	}

	output->existed = !stat(name, &output->status);
	if (!output->existed && errno != ENOENT)
		return output_error(output);
	if (output->existed) {
		if (is_standard_output(output)) {
			output->kind = OUTPUT_STANDARD;
			return NULL;
		}
		errno = EISDIR;
		if (S_ISDIR(output->status.st_mode) || access(name, W_OK))
			return output_error(output);
		if (!S_ISREG(output->status.st_mode)) {
			output->kind = OUTPUT_SPECIAL;
			return NULL;
		}
	}

	output->target = resolve_target(name);

	char *directory __free = output->target ? path_directory(output->target) : NULL;

	return !directory || access(directory, W_OK | X_OK) ? output_error(output) : NULL;
}

void output_deinit(struct output *output)
{
	if (output->buffer.has_sink)
		close(output->buffer.sink);
	output_commit(output);
	memory_hook_drop(&output->hook);
	free(output->temporary);
	buffer_deinit(&output->buffer);
	free(output->nameless);
	free(output->target);
	free(output->name);
}

static char *temporary_name(const struct output *output)
{
	char *directory __free = path_directory(output->target);
	unsigned long long unique;

	if (getentropy(&unique, sizeof(unique)))
		return NULL;
	return path_format("%s/.profgen-%016llx", directory, unique);
}

/* A file with no name goes when we do, however we end. It takes /proc to give it one. */
static int create_nameless(struct output *output, mode_t mode)
{
	char *directory __free = path_directory(output->target);
	int fd = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);

	if (fd < 0 || (output->nameless = path_of_descriptor(fd)))
		return fd;
	close(fd);
	return -1;
}

/* Not mkstemp(), whose mode would override the umask. */
static int create_named(struct output *output, mode_t mode)
{
	memory_hold_failure();

	int fd = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	output->has_temporary = fd >= 0;
	memory_release_failure();
	return fd;
}

static void remove_temporary(void *output)
{
	output_commit(output);
}

static int create_temporary(struct output *output)
{
	mode_t mode = output->existed ? output->status.st_mode & 0777 : 0666;

	if (!(output->temporary = temporary_name(output)))
		return -1;
	memory_hook_add(&output->hook, remove_temporary, output);

	int fd = create_nameless(output, mode);

	/* NFS, for one, has no O_TMPFILE. */
	if (fd < 0)
		fd = create_named(output, mode);
	if (fd >= 0 && output->existed)
		fchmod(fd, mode);
	return fd;
}

static int link_as(const struct output *output, const char *path)
{
	return linkat(AT_FDCWD, output->nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static int give_temporary_name(struct output *output)
{
	memory_hold_failure();
	output->has_temporary = !link_as(output, output->temporary);
	memory_release_failure();
	if (!output->has_temporary)
		return -1;
	free(take(output->nameless));
	return 0;
}

/* A file with no name must stay open, and there may be more outputs than descriptors. */
static bool can_spare(int fd)
{
	struct rlimit files;

	return !getrlimit(RLIMIT_NOFILE, &files) && (rlim_t)fd < files.rlim_cur / 2;
}

struct error *output_open(struct output *output, int standard)
{
	int fd;

	if (output->kind == OUTPUT_FILE)
		fd = create_temporary(output);
	else if (output->kind == OUTPUT_SPECIAL)
		fd = open(output->name, O_WRONLY | O_CLOEXEC);
	else
		fd = dup(standard);
	if (fd < 0)
		return output_error(output);
	output->buffer = (struct buffer){ .has_sink = true, .sink = fd };
	return NULL;
}

struct error *output_close(struct output *output)
{
	struct error *err = buffer_finish(&output->buffer);
	int fd = output->buffer.sink;

	if (err)
		return error_wrap(err, "cannot write %s", output_label(output));
	if (output->kind == OUTPUT_FILE && fsync(fd))
		return output_error(output);
	if (output->nameless && can_spare(fd))
		return NULL;
	if (output->nameless && give_temporary_name(output))
		return output_error(output);
	output->buffer.has_sink = false;
	return close(fd) ? output_error(output) : NULL;
}

static int exchange(const struct output *output)
{
	return renameat2(AT_FDCWD, output->temporary, AT_FDCWD, output->target, RENAME_EXCHANGE);
}

bool output_publish(struct output *output)
{
	if (output->kind != OUTPUT_FILE || (output->nameless && !link_as(output, output->target)))
		return true;
	/* No call links over a file, so to replace one takes a name for a moment. */
	if (output->nameless && give_temporary_name(output))
		return false;
	/* An exchange keeps the old file for output_retract(). Not every file system has it. */
	if (output->existed && !exchange(output))
		return true;
	if (rename(output->temporary, output->target))
		return false;
	output->has_temporary = false;
	return true;
}

void output_retract(struct output *output)
{
	if (output->has_temporary)
		exchange(output);
	else if (output->kind == OUTPUT_FILE && !output->existed)
		unlink(output->target);
}

void output_commit(struct output *output)
{
	if (output->has_temporary)
		unlink(output->temporary);
	output->has_temporary = false;
}
