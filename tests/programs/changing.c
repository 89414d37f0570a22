// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts other code at the same addresses again and again: changing jit, or changing LIBRARY...
 * Built with -DSTEP=N, it is such a library. x86-64 only.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#ifdef STEP
void count_down(long left);

void count_down(long left)
{
	while (left--)
		__asm__ volatile(".rept %c0; nop; .endr" : : "i"(STEP));
}
#else
#define TURNS 10000000

typedef void loop(long turns);

/* A loop of so many NOPs: its branch is at 3 + that. */
static void generate(unsigned char *code, int nops)
{
	memset(code, 0x90, nops);
	memcpy(code + nops, (unsigned char[]){ 0x48, 0xff, 0xcf, 0x75, -5 - nops, 0xc3 }, 6);
}

int main(int argc, char **argv)
{
	unsigned char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	printf("%p\n", code);
	for (int round = 0; round < 60 && argc > 1; round++) {
		void *library = dlopen(argv[1 + round % (argc - 1)], RTLD_NOW);

		generate(code, round % 2 ? 9 : 1);
		(library ? (loop *)dlsym(library, "count_down") : (loop *)code)(TURNS);
		if (library)
			dlclose(library);
	}
	return 0;
}
#endif
