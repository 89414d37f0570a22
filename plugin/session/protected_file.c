// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include <profgen/base/path.h>
#include <profgen/perfdata/recording.h>
#include <profgen/session/protected_file.h>

static bool is_part(const char *path)
{
	char *folder __free = path_directory(path);
	bool of_kcore = has_prefix(path_name(folder), "kcore_dir");

	if (!of_kcore && !has_prefix(path_name(path), "data."))
		return false;

	char *header __free = path_format("%s/%sdata", folder, of_kcore ? "../" : "");
	struct recording file __recording = recording_open(header);

	return file.form && (of_kcore || recording_has_feature(&file, FEATURE_DIR_FORMAT));
}

enum protected_kind protected_file_kind(const struct output *output)
{
	struct recording file __recording = recording_open(output->target);
	char magic[SELFMAG];

	if (output->kind != OUTPUT_FILE)
		return PROTECTED_NONE;
	if (pread(file.fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG))
		return PROTECTED_ELF;
	if (!file.form)
		return is_part(output->target) ? PROTECTED_PART : PROTECTED_NONE;
	return recording_has_feature(&file, FEATURE_DIR_FORMAT) ? PROTECTED_PART :
								  PROTECTED_RECORDING;
}

const char *protected_file_name(enum protected_kind kind)
{
	static const char *const names[] = {
		[PROTECTED_ELF] = "an ELF file",
		[PROTECTED_RECORDING] = "a recording",
		[PROTECTED_PART] = "a part of a recording",
	};

	return names[kind];
}

struct error *protected_file_check(const struct output *output)
{
	enum protected_kind kind = protected_file_kind(output);

	if (!kind)
		return NULL;
	return error_usage("the output %s would replace %s; give -o another name%s", output->name,
			   protected_file_name(kind),
			   kind == PROTECTED_RECORDING ?
				   ". -o names a profile, and -i a recording, for record too" :
				   "");
}
