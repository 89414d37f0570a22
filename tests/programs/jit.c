// SPDX-License-Identifier: GPL-2.0-only
/* Copies a loop into anonymous memory, describes it in perf's jitdump format, and runs it. */
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define CODE_SIZE 128
#define NAME "compiled"
#define SCRIPT "rules.lua"
#define LINE 42

enum {
	CODE_LOAD = 0,
	CODE_DEBUG_INFO = 2
};

extern const Elf64_Ehdr __ehdr_start; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
static FILE *dump;

static void loop(long times)
{
	for (volatile long i = 0; i < times; i++)
		continue;
}

static void put(uint64_t value, size_t size)
{
	fwrite(&value, size, 1, dump);
}

static void put_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	put(now.tv_sec * 1000000000ULL + now.tv_nsec, 8);
}

static void start_record(int kind, size_t size)
{
	put(kind, 4);
	put(16 + size, 4);
	put_time();
}

static void describe(const char *code)
{
	const uint32_t header[] = { 0x4A695444, 1, 40, __ehdr_start.e_machine, 0, getpid() };

	fwrite(header, sizeof(header), 1, dump);
	put_time();
	put(0, 8);
	start_record(CODE_DEBUG_INFO, 16 + 2 * (16 + sizeof(SCRIPT)));
	put((uintptr_t)code, 8);
	put(2, 8);
	for (size_t i = 0; i < 2; i++) {
		put((uintptr_t)code + i * CODE_SIZE, 8);
		put(LINE + i, 8);
		fwrite(SCRIPT, sizeof(SCRIPT), 1, dump);
	}
	start_record(CODE_LOAD, 40 + sizeof(NAME) + CODE_SIZE);
	put(getpid(), 4);
	put(getpid(), 4);
	put((uintptr_t)code, 8);
	put((uintptr_t)code, 8);
	put(CODE_SIZE, 8);
	put(1, 8);
	fwrite(NAME, sizeof(NAME), 1, dump);
	fwrite(code, CODE_SIZE, 1, dump);
}

int main(void)
{
	char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	/* perf finds the file by this mapping. */
	if (!dump || code == MAP_FAILED ||
	    mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	memcpy(code, loop, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	describe(code);
	((void (*)(long))code)(300000000);
	return fclose(dump);
}
