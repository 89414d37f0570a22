// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <md5.h>

#include <profgen/base/file_contents.h>
#include <profgen/base/path.h>
#include <profgen/base/sort.h>
#include <profgen/binary/file_search.h>
#include <profgen/symbols/object_match.h>
#include <profgen/view/source_text.h>

#define MAX_FILE_SIZE (64 << 20)
#define MAX_LINE_BYTES 400
#define TAB_WIDTH 8
#define CONTEXT 2
/* Fewer lines than this between two with a cost are all shown. */
#define SHORT_GAP 12
#define ODD_FUNCTIONS 10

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

static void keep_earlier(struct timespec *time, const struct elf_file *file)
{
	if (file && time_is_after(*time, file->status.st_mtim))
		*time = file->status.st_mtim;
}

/* A copy has the time of the copying. So the build is as old as the oldest trace of it. */
static struct timespec built_by(const struct source_files *files, const struct built_file *built)
{
	const struct object *object = &files->graph->counts->objects.items[built->object];
	struct timespec time = built->binary->image.executable->status.st_mtim;

	if (files->catalog->recorded_by.tv_sec && time_is_after(time, files->catalog->recorded_by))
		time = files->catalog->recorded_by;
	keep_earlier(&time, built->binary->image.debug_file);
	if (!object->key.build_id.size && !object->key.fingerprint)
		return time;

	struct elf_file *others[] = { object_open_at(object, object_path(object)),
				      file_search_copy(&object->key.build_id, object_path(object),
						       time) };

	array_for_each(other, others) {
		keep_earlier(&time, *other);
		elf_file_close(*other);
	}
	return time;
}

static bool is_word_part(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *text, const char *end, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = text; (at = memmem(at, end - at, word, length)); at++)
		if ((at == text || !is_word_part(at[-1])) && !is_word_part(at[length]))
			return true;
	return false;
}

/*
 * Whether the file names @routine, but not on the line of its declaration. A line with a bracket
 * may call a macro that makes the name, and "using" makes constructors, so those prove nothing.
 */
static bool has_moved(const struct source_file *file, const struct routine *routine)
{
	const char *name = routine->name + strlen(routine->name), *text = file->text.bytes.items;

	while (name > routine->name && is_word_part(name[-1]))
		name--;
	if (!*name || (name > routine->name && name[-1] != ':') || !routine->line ||
	    routine->line > file->starts.count)
		return false;

	const char *line = text + file->starts.items[routine->line - 1];
	const char *end = line + strcspn(line, "\r\n");

	return !memchr(line, '(', end - line) && !has_word(line, end, name) &&
	       !has_word(line, end, "using") && has_word(text, text + file->text.bytes.count, name);
}

/* Times cannot show an edit that came before the only copy of the build was made. */
static bool functions_have_moved(const struct source_files *files, const struct source_file *file)
{
	size_t functions = 0, moved = 0;

	table_for_each(routine, &files->graph->routines) {
		if (routine->file != file->key)
			continue;
		functions++;
		moved += has_moved(file, routine);
	}
	/* In a large file, an odd one is more likely to be the compiler's doing. */
	return moved * ODD_FUNCTIONS > functions;
}

/* With no checksum, only the user can vouch for a file that is newer than the build. */
static void try_path(const struct source_files *files, struct source_file *file, const char *folder,
		     const char *name, bool vouched)
{
	const struct built_file *built = table_find(&files->graph->files, &file->key);
	char *path __free = path_format("%s%s%s", folder, *folder ? "/" : "", name);
	struct stat status;

	if (file->starts.count || !strcmp(path, "-") || stat(path, &status) ||
	    !S_ISREG(status.st_mode) || !status.st_size)
		return;
	file->text.bytes.count = 0;

	struct error *err = file_contents_read(path, MAX_FILE_SIZE, &file->text);
	bool doubtful = !built->md5 && time_is_after(status.st_mtim, built_by(files, built));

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
	if (!built->md5 && file->starts.count && functions_have_moved(files, file)) {
		file->note = vouched ? "seems to have changed since the build" : CHANGED;
		file->starts.count = vouched ? file->starts.count : 0;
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
		try_path(files, file, directory, rest, true);
	if (files->catalog->root)
		try_path(files, file, files->catalog->root, file->key, false);
	try_path(files, file, "", file->key, false);
}

const struct source_file *source_files_find(struct source_files *files,
					    const struct line_part *part)
{
	struct source_file *file = table_get(&files->files, &part->items->key.file);

	if (!file->tried)
		load(files, file);
	if (file->starts.count && vector_last(part)->key.line > file->starts.count) {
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
