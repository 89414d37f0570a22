// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include <profgen/base/path.h>
#include <profgen/perfdata/recording.h>
#include <profgen/session/precious.h>

static bool is_part(const char *path)
{
	char *folder __free = path_directory(path);
	bool of_kcore = folder && has_prefix(path_name(folder), "kcore_dir");

	if (!folder || (!of_kcore && !has_prefix(path_name(path), "data.")))
		return false;

	char *header __free = path_format("%s/%sdata", folder, of_kcore ? "../" : "");
	int fd __close = recording_open(header);

	return recording_has_magic(fd) &&
	       (of_kcore || recording_has_feature(fd, FEATURE_DIR_FORMAT));
}

enum precious precious_kind(const struct output *output)
{
	int fd __close = recording_open(output->target);
	char magic[SELFMAG];

	if (output->kind != OUTPUT_FILE)
		return PRECIOUS_NOT;
	if (pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG))
		return PRECIOUS_ELF;
	if (!recording_has_magic(fd))
		return is_part(output->target) ? PRECIOUS_PART : PRECIOUS_NOT;
	return recording_has_feature(fd, FEATURE_DIR_FORMAT) ? PRECIOUS_PART : PRECIOUS_RECORDING;
}

const char *precious_name(enum precious kind)
{
	static const char *const names[] = {
		[PRECIOUS_ELF] = "an ELF file",
		[PRECIOUS_RECORDING] = "a recording",
		[PRECIOUS_PART] = "a part of a recording",
	};

	return names[kind];
}

struct error *precious_protect(const struct output *output)
{
	enum precious kind = precious_kind(output);

	if (!kind)
		return NULL;
	return error_usage("the output %s would replace %s; give -o another name%s", output->name,
			   precious_name(kind),
			   kind == PRECIOUS_RECORDING ?
				   ". -o names a profile, and -i a recording, for record too" :
				   "");
}
