// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/binary/image_loader.h>
#include <profgen/symbols/loaded_binary.h>

struct error *binary_create(struct elf_file *executable, const char *debug_path,
			    const string_vector *debug_dirs, struct binary **result)
{
	struct binary *binary = memory_calloc(1, sizeof(*binary));

	binary->debug_dirs = debug_dirs;
	pthread_mutex_init(&binary->lock, NULL);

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
	pthread_mutex_destroy(&binary->lock);
	vector_deinit(&binary->expected);
	error_destroy(binary->debug_error);
	debug_info_deinit(&binary->debug_info);
	call_frames_deinit(&binary->call_frames);
	code_deinit(&binary->code);
	image_deinit(&binary->image);
	free(binary);
}

static bool take_expected(struct binary *binary, u64_vector *addresses)
{
	vector_deinit(addresses);
	pthread_mutex_lock(&binary->lock);
	*addresses = binary->expected;
	binary->expected = (u64_vector){};
	binary->loading = addresses->count;
	pthread_mutex_unlock(&binary->lock);
	return addresses->count;
}

static void decode_ahead(struct binary *binary, const u64_vector *addresses)
{
	for (size_t i = 0; i < addresses->count && !binary->code_in_use; i++) {
		pthread_mutex_lock(&binary->lock);
		if (!binary->code_in_use)
			code_span_at(&binary->code, addresses->items[i]);
		pthread_mutex_unlock(&binary->lock);
	}
}

static void load(void *argument)
{
	struct binary *binary = argument;
	u64_vector addresses __vector = {};

	if (!binary->debug_loaded)
		binary->debug_error =
			debug_info_init(&binary->debug_info, &binary->image, binary->debug_dirs);
	binary->debug_loaded = true;
	while (take_expected(binary, &addresses) && !binary->debug_error) {
		decode_ahead(binary, &addresses);
		debug_info_read_ahead(&binary->debug_info, &addresses);
	}
}

static void init_code(struct binary *binary)
{
	if (!binary->code.image)
		code_init(&binary->code, &binary->image);
}

void binary_preload(struct binary *binary)
{
	binary_expect(binary, &(u64_vector){});
}

void binary_expect(struct binary *binary, const u64_vector *addresses)
{
	/* This reads the image's ELF handle, which is not the loader's to use. */
	if (addresses->count)
		init_code(binary);
	pthread_mutex_lock(&binary->lock);
	vector_for_each(address, addresses)
		vector_push(&binary->expected, *address);

	bool loading = binary->loading;

	binary->loading = true;
	pthread_mutex_unlock(&binary->lock);
	if (loading)
		return;
	task_wait(&binary->loader);
	if (!task_start(&binary->loader, load, binary))
		binary->loading = false;
}

struct code *binary_code_or_bytes(struct binary *binary)
{
	if (!binary->code_in_use) {
		binary->code_in_use = true;
		pthread_mutex_lock(&binary->lock);
		init_code(binary);
		pthread_mutex_unlock(&binary->lock);
	}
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
	load(binary);
	*info = &binary->debug_info;
	return binary->debug_error ? error_failure("%s", binary->debug_error->text) : NULL;
}

struct debug_info *binary_debug_info_if_any(struct binary *binary)
{
	struct debug_info *info = NULL;
	struct error *err =
		image_has_dwarf(&binary->image) ? binary_debug_info(binary, &info) : NULL;

	if (err)
		info = NULL;
	error_destroy(err);
	return info;
}
