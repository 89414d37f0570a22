// SPDX-License-Identifier: GPL-2.0-only
/*
 * Burns processor time for real recordings. Its arguments are a script:
 *
 *   first, second   spin in the function of that name
 *   fork            run the rest in a child, and wait for it
 *   exec PROGRAM    replace this program, and hand PROGRAM the rest
 *   load LIBRARY    load a build of this file, spin in it, print its address, unload it
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned int sink;

static inline __attribute__((always_inline)) void spin(unsigned int step)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 25;

	while (clock() < end) {
		for (int i = 0; i < 200000; i++)
			sink += step;
	}
}

__attribute__((noinline)) void first(void)
{
	spin(1);
}

__attribute__((noinline)) void second(void)
{
	spin(2);
}

void (*const entry)(void) = first;

static int load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*const *function)(void) = library ? dlsym(library, "entry") : NULL;

	if (!function)
		return 1;
	(*function)();
	printf("%p\n", (void *)*function);
	return dlclose(library);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int status = 1;

		if (!strcmp(argv[i], "first"))
			first();
		else if (!strcmp(argv[i], "second"))
			second();
		else if (!strcmp(argv[i], "fork") && fork())
			return wait(&status) < 0 || status;
		else if (!strcmp(argv[i], "exec"))
			return execv(argv[i + 1], &argv[i + 1]);
		else if (!strcmp(argv[i], "load") && load(argv[++i]))
			return 1;
	}
	return 0;
}
