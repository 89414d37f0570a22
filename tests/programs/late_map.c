// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs generated code, and writes its map for perf only at the end. With an argument, the code is
 * in a memfd of that name.
 */
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CODE_SIZE 128

static void loop(long times)
{
	for (volatile long i = 0; i < times; i++)
		continue;
}

int main(int argc, char **argv)
{
	int fd = argc > 1 ? memfd_create(argv[1], 0) : -1;

	if (fd >= 0 && ftruncate(fd, CODE_SIZE))
		return 1;

	char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	char path[32];

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, loop, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	((void (*)(long))code)(300000000);
	printf("%d\n", getpid());
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	return !map || fprintf(map, "%p %x generated\n", code, CODE_SIZE) < 0 || fclose(map);
}
