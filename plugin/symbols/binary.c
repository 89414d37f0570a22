// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/binary/image_loader.h>
#include <profgen/symbols/binary.h>

struct error *binary_create(struct elf_file *executable, const char *debug_path,
			    const string_vector *debug_dirs, struct binary **result)
{
	struct binary *binary = memory_calloc(1, sizeof(*binary));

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
	task_wait(&binary->loader);
	vector_deinit(&binary->expected);
	error_destroy(binary->debug_error);
	debug_info_deinit(&binary->debug_info);
	call_frames_deinit(&binary->call_frames);
	code_deinit(&binary->code);
	image_deinit(&binary->image);
	free(binary);
}

static void load_debug_info(struct binary *binary)
{
	if (!binary->debug_loaded)
		binary->debug_error =
			debug_info_init(&binary->debug_info, &binary->image, binary->debug_dirs);
	binary->debug_loaded = true;
}

static void read_expected(void *argument)
{
	struct binary *binary = argument;

	load_debug_info(binary);
	if (!binary->debug_error && binary->expected.count)
		debug_info_read_ahead(&binary->debug_info, &binary->expected);
	vector_deinit(&binary->expected);
}

static void preload(void *argument)
{
	struct binary *binary = argument;

	load_debug_info(binary);
	if (atomic_exchange(&binary->half_ready, true))
		read_expected(binary);
}

void binary_preload(struct binary *binary)
{
	if (!binary->loader.started && !binary->debug_loaded)
		binary->preloading = task_start(&binary->loader, preload, binary);
}

void binary_expect(struct binary *binary, u64_vector *addresses)
{
	bool preloading = binary->preloading;

	binary->preloading = false;
	if (!preloading)
		task_wait(&binary->loader);
	vector_deinit(&binary->expected);
	binary->expected = *addresses;
	*addresses = (u64_vector){};
	if (preloading && !atomic_exchange(&binary->half_ready, true))
		return;
	task_wait(&binary->loader);
	task_start(&binary->loader, read_expected, binary);
}

struct code *binary_code_or_bytes(struct binary *binary)
{
	if (!binary->code.image)
		code_init(&binary->code, &binary->image);
	return &binary->code;
}

struct error *binary_code(struct binary *binary, struct code **code)
{
	*code = binary_code_or_bytes(binary);
	return code_check_decodable(*code);
}

struct error *binary_debug_info(struct binary *binary, struct debug_info **info)
{
	task_wait_lending(&binary->loader);
	read_expected(binary);
	*info = &binary->debug_info;
	return binary->debug_error ? error_failure("%s", binary->debug_error->text) : NULL;
}
