// SPDX-License-Identifier: GPL-2.0-only
#include <md5.h>

#include <profgen/base/file_contents.h>
#include <profgen/base/path.h>
#include <profgen/base/sort.h>
#include <profgen/view/source_text.h>

#define MAX_FILE_SIZE (64 << 20)
#define MAX_LINE_BYTES 400
#define TAB_WIDTH 8
#define CONTEXT 2
/* Fewer lines than this between two with a cost are all shown. */
#define SHORT_GAP 12

#define MISSING "is missing; name its folder with --source-dir"
#define CHANGED "has changed since the build, so its text is left out"

void source_files_deinit(struct source_files *files)
{
	table_for_each(file, &files->files) {
		buffer_deinit(&file->text);
		vector_deinit(&file->starts);
	}
	table_deinit(&files->files);
}

static bool has_md5(const struct buffer *text, const u8 *md5)
{
	u8 digest[MD5_DIGEST_LENGTH];
	MD5_CTX state;

	MD5Init(&state);
	MD5Update(&state, (const u8 *)text->bytes.items, text->bytes.count);
	MD5Final(digest, &state);
	return !memcmp(digest, md5, sizeof(digest));
}

/* As compilers count them. */
static void split_lines(struct source_file *file)
{
	const char *text = buffer_text(&file->text);
	size_t size = file->text.bytes.count;

	for (size_t at = byte_order_mark_length(text); at < size;) {
		vector_push(&file->starts, at);
		while (at < size && text[at] != '\n' && text[at] != '\r')
			at++;
		at += has_prefix(text + at, "\r\n") ? 2 : 1;
	}
}

/* With no checksum, only the user can vouch for a file that is newer than the binary. */
static void try_path(struct source_file *file, const struct built_file *built, const char *folder,
		     const char *name, bool vouched)
{
	char *path __free =
		file->starts.count ? NULL : path_format("%s%s%s", folder, *folder ? "/" : "", name);
	struct stat status;

	if (!path || !strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !status.st_size)
		return;
	file->text.bytes.count = 0;

	struct error *err = file_contents_read(path, MAX_FILE_SIZE, &file->text);
	bool doubtful =
		!built->md5 &&
		time_is_after(status.st_mtim, built->binary->image.executable->status.st_mtim);

	if (err) {
		file->note = "cannot be read, or is over 64 MiB";
	} else if (built->md5 && !has_md5(&file->text, built->md5)) {
		file->note = CHANGED;
	} else if (doubtful && !vouched) {
		file->note =
			"is newer than the binary and may have changed; to show it, name its folder with --source-dir";
	} else {
		file->note = doubtful ? "is newer than the binary, and may have changed" : NULL;
		split_lines(file);
	}
	error_destroy(err);
}

static void load(const struct source_files *files, struct source_file *file)
{
	const struct built_file *built = table_find(&files->graph->files, &file->key);
	const char *directory = files->settings->directory;

	file->tried = true;
	if (!built || !*file->key || !files->settings->wanted)
		return;
	file->note = MISSING;
	for (const char *rest = file->key; directory && rest; rest = strchr(rest + 1, '/'))
		try_path(file, built, directory, rest, true);
	if (files->root)
		try_path(file, built, files->root, file->key, false);
	try_path(file, built, "", file->key, false);
}

const struct source_file *source_files_find(struct source_files *files,
					    const struct line_part *part)
{
	struct source_file *file = table_get(&files->files, &part->items->key.file);

	if (file && !file->tried)
		load(files, file);
	if (file && file->starts.count && vector_last(part)->key.line > file->starts.count) {
		file->note = CHANGED;
		file->starts.count = 0;
	}
	return file;
}

void source_file_choose_lines(const struct source_file *file, const struct call_graph *graph,
			      const struct line_part *part, u64_vector *lines)
{
	const struct routine *routine = &graph->routines.items[part->items->key.routine];
	u64 last = routine->file == file->key ? routine->line : 0;

	lines->count = 0;
	if (last && last <= file->starts.count)
		vector_push(lines, last);
	vector_for_each(cost, part) {
		u64 line = cost->key.line;
		u64 first = last && line >= last && line - last <= SHORT_GAP ?
				    last :
				    max(line, (u64)CONTEXT + 1) - CONTEXT;

		vector_push(lines, line);
		for (u64 at = first; line && at <= min(line + CONTEXT, (u64)file->starts.count);
		     at++)
			vector_push(lines, at);
		last = line ?: last;
	}
	u64_vector_make_set(lines);
}

void source_file_add_line(const struct source_file *file, u64 line, struct buffer *out)
{
	if (!line || line > file->starts.count)
		return;

	const char *at = file->text.bytes.items + file->starts.items[line - 1];
	struct buffer plain __buffer = {};

	for (; !strchr("\r\n", *at) && plain.bytes.count < MAX_LINE_BYTES; at++)
		if (*at == '\t')
			buffer_add_repeated(&plain, ' ', TAB_WIDTH - plain.bytes.count % TAB_WIDTH);
		else
			buffer_add(&plain, at, 1);
	buffer_add_printable(out, buffer_text(&plain));
	buffer_add_string(out, strchr("\r\n", *at) ? "" : "...");
}
