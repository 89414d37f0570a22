// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include <profgen/binary.h>
#include <profgen/image_loader.h>

struct error *binary_create(struct elf_file *executable, const char *debug_path,
			    const string_vector *debug_dirs, struct binary **result)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	if (!binary) {
		elf_file_close(executable);
		return &error_no_memory;
	}
	binary->debug_dirs = debug_dirs;

	struct error *err = image_load(&binary->image, executable, debug_path, debug_dirs);

	if (err)
		binary_destroy(binary);
	else
		*result = binary;
	return err;
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->debug_state == LOADING)
		pthread_join(binary->loader, NULL);
	error_destroy(binary->debug_error);
	error_destroy(binary->code_error);
	debug_info_deinit(&binary->debug_info);
	call_frames_deinit(&binary->call_frames);
	code_deinit(&binary->code);
	image_deinit(&binary->image);
	free(binary);
}

static void *load_debug_info(void *argument)
{
	struct binary *binary = argument;

	binary->debug_error =
		debug_info_init(&binary->debug_info, &binary->image, binary->debug_dirs);
	return NULL;
}

void binary_preload(struct binary *binary)
{
	sigset_t all, before;

	/* Signals must reach the thread that can act on them. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (binary->debug_state == NOT_LOADED &&
	    !pthread_create(&binary->loader, NULL, load_debug_info, binary))
		binary->debug_state = LOADING;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static struct error *repeat(struct error *err)
{
	return !err || err == &error_no_memory ? err : error_failure("%s", err->text);
}

struct error *binary_code_or_bytes(struct binary *binary, struct code **code)
{
	if (binary->code_state == NOT_LOADED)
		binary->code_error = code_init(&binary->code, &binary->image);
	binary->code_state = LOADED;
	*code = &binary->code;
	return repeat(binary->code_error);
}

struct error *binary_code(struct binary *binary, struct code **code)
{
	return binary_code_or_bytes(binary, code) ?: code_check_decodable(*code);
}

struct error *binary_debug_info(struct binary *binary, struct debug_info **info)
{
	if (binary->debug_state == LOADING)
		pthread_join(binary->loader, NULL);
	else if (binary->debug_state == NOT_LOADED)
		load_debug_info(binary);
	binary->debug_state = LOADED;
	*info = &binary->debug_info;
	return repeat(binary->debug_error);
}
