// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include <profgen/base/child.h>
#include <profgen/base/path.h>
#include <profgen/base/shell_word.h>

#include "flags.h"

struct flag_list {
	const struct flags_settings *settings;
	const char *compiler;
	const char *profile; /* absolute, or NULL */
	bool is_for_cargo;   /* no shell reads RUSTFLAGS */
	struct buffer line;
};

/* Some builds only split at blanks, and would take quotes for part of the flag. So they are rare.
 */
static void add(struct flag_list *list, const char *flag)
{
	if (!list->is_for_cargo && strpbrk(flag, " \t\n'\"\\`$&|;<>()*?[{"))
		shell_word_add(&list->line, flag);
	else
		buffer_printf(&list->line, " %s", flag);
}

static void add_profile(struct flag_list *list, const char *option)
{
	char *flag __free = list->profile ? path_format("%s=%s", option, list->profile) : NULL;

	if (flag)
		add(list, flag);
}

/* What the compiler prints for @option, or NULL. It may have a launcher, as in "ccache gcc". */
static char *ask(const char *compiler, const char *option)
{
	string_vector arguments __vector = {};
	struct buffer answer __buffer = {};
	char *words __free = memory_strdup(compiler), *rest = words;
	const char *blanks = access(compiler, X_OK) ? " \t" : "";

	child_add(&arguments, "env", "LC_ALL=C", "RUSTC_BOOTSTRAP=1");
	for (const char *word; (word = strtok_r(rest, blanks, &rest));)
		child_add(&arguments, word);
	child_add(&arguments, option, NULL);
	if (!child_capture((char *const *)arguments.items, &answer))
		return NULL;
	return memory_strdup(buffer_text(&answer));
}

static bool lists(const char *compiler, const char *help, const char *name)
{
	char *answer __free = ask(compiler, help);

	return answer && strstr(answer, name);
}

static void add_for_c(struct flag_list *list)
{
	add(list, "-g");
	add(list, "-Wl,--build-id");
	if (list->settings->frame_pointers)
		add(list, "-fno-omit-frame-pointer");
}

static void add_prefix_map(struct flag_list *list, const char *folder)
{
	char *flag __free = path_format("-fmacro-prefix-map=%s/=", folder);

	add(list, flag);
}

static struct error *add_for_clang(struct flag_list *list)
{
	char *as_typed __free = memory_watch(get_current_dir_name());

	if (!as_typed)
		return error_failure("cannot name the current folder: %m");

	char *resolved __free = path_resolved(as_typed);

	add_for_c(list);
	/* One list serves compiling and linking, also under -Werror. */
	add(list, "-Wno-unused-command-line-argument");
	add(list, "-fdebug-info-for-profiling");
	/* The unique names hold a hash of each file's path, which must not depend on the checkout.
	 */
	add(list, "-funique-internal-linkage-names");
	add_prefix_map(list, as_typed);
	if (strcmp(resolved, as_typed) != 0)
		add_prefix_map(list, resolved);
	if (list->settings->probes)
		add(list, "-fpseudo-probe-for-profiling");
	if (list->settings->thinlto) {
		add(list, "-flto=thin");
		add(list, "-fuse-ld=lld");
	}
	add_profile(list, "-fprofile-sample-use");
	return NULL;
}

static struct error *add_for_rustc(struct flag_list *list, const char *version)
{
	const char *compiler = list->compiler, *unlocked = getenv("RUSTC_BOOTSTRAP");

	if (!strstr(version, "-nightly") && !strstr(version, "-dev") &&
	    (!unlocked || strcmp(unlocked, "1") != 0))
		return error_failure(
			"a stable rustc refuses the flags for profiles; first run: export RUSTC_BOOTSTRAP=1");
	if (list->profile && strpbrk(list->profile, " \t\n"))
		return error_failure(
			"RUSTFLAGS cannot hold the blank in %s; copy the profile to a path without one",
			list->profile);
	list->is_for_cargo = true;
	add(list, "-Cdebuginfo=2");
	/* cargo strips a release build. */
	add(list, "-Cstrip=none");
	add(list, "-Clink-arg=-Wl,--build-id");
	if (list->settings->frame_pointers)
		add(list, "-Cforce-frame-pointers=yes");
	add(list, lists(compiler, "-Zhelp", " debuginfo-for-profiling") ?
			  "-Zdebuginfo-for-profiling" :
			  "-Zdebug-info-for-profiling");
	add_profile(list, lists(compiler, "-Chelp", " profile-sample-use") ?
				  "-Cprofile-sample-use" :
				  "-Zprofile-sample-use");
	return NULL;
}

static struct error *add_all(struct flag_list *list)
{
	char *version __free = ask(list->compiler, "--version");

	if (!version)
		return error_failure("cannot run %s --version; name the compiler with --compiler",
				     list->compiler);
	if (strstr(version, "clang version"))
		return add_for_clang(list);
	if (list->settings->probes || list->settings->thinlto)
		return error_usage(
			"probes and ThinLTO need clang, and the compiler is %s; leave them out, or choose clang",
			list->compiler);
	if (has_prefix(version, "rustc "))
		return add_for_rustc(list, version);
	if (!strstr(version, "Free Software Foundation"))
		return error_failure("%s is not clang, GCC or rustc; name one with --compiler",
				     list->compiler);
	add_for_c(list);
	add_profile(list, "-fauto-profile");
	return NULL;
}

struct error *flags_run(const struct options *options)
{
	const char *given = options->files.count ? options->files.items[0] : NULL;
	const char *cc = getenv("CC");
	struct stat status;

	if (options->files.count > 1)
		return error_usage("flags takes one profile; name a compiler with --compiler");
	if (given && access(given, R_OK))
		return error_failure(
			"cannot read %s: %m; for a first build, which has no profile yet, leave it out",
			given);
	if (given && !stat(given, &status) && S_ISDIR(status.st_mode))
		return error_usage("%s is a folder; name the profile in it", given);

	/* Builds change their folder. */
	char *profile __free = given ? path_resolved(given) : NULL;
	struct flag_list list = { .settings = &options->flags,
				  .compiler = options->flags.compiler ?: (cc && *cc ? cc : "cc"),
				  .profile = profile };
	struct buffer out __buffer = { .has_sink = true, .sink = STDOUT_FILENO };
	struct error *err = add_all(&list);

	if (!err)
		buffer_printf(&out, "%s\n", buffer_text(&list.line) + 1);
	buffer_deinit(&list.line);
	return err ?: buffer_finish(&out);
}
