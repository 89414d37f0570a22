// SPDX-License-Identifier: GPL-2.0-only
/* Writes known numbers of bytes from two functions, and once to a descriptor that is closed. */
#include <fcntl.h>
#include <unistd.h>

static const char block[1000];

__attribute__((noinline)) long small_writes(int fd)
{
	long written = 0;

	for (int i = 0; i < 7; i++)
		written += write(fd, block, 10);
	return written;
}

int main(void)
{
	int fd = open("/dev/null", O_WRONLY);

	if (dup2(fd, 20) < 0 || dup2(fd, 21) < 0)
		return 1;
	return small_writes(20) + write(21, block, 1000) + write(99, block, 5) != 1069;
}
