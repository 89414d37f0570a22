// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs Redis with one client, which sends a file of commands and prints the size and a checksum of
 * the replies. Nothing waits for the client, so the process's CPU time is the server's alone.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The build renames Redis's own main() with -Dmain=redis_main. */
#undef main
int redis_main(int argc, char **argv);

#define BATCH_BYTES 4096

struct replies {
	size_t size;
	uint32_t checksum;
};

static int connect_to(const struct sockaddr_un *address)
{
	int server = socket(AF_UNIX, SOCK_STREAM, 0);

	if (server < 0)
		err(1, "socket");
	while (connect(server, (const struct sockaddr *)address, sizeof(*address)))
		usleep(1000);
	return server;
}

static void send_bytes(int server, const char *bytes, size_t size)
{
	if (write(server, bytes, size) != (ssize_t)size)
		err(1, "write");
}

static void receive(int server, int flags, struct replies *replies)
{
	static uint8_t bytes[1 << 16];

	for (ssize_t size; (size = recv(server, bytes, sizeof(bytes), flags)) > 0;) {
		replies->size += size;
		for (ssize_t i = 0; i < size; i++)
			replies->checksum += bytes[i];
	}
}

static void run_client(int commands, const struct sockaddr_un *address)
{
	static const char quit[] = "QUIT\r\n", shut_down[] = "SHUTDOWN NOSAVE\r\n";
	struct replies replies = {};
	char batch[BATCH_BYTES];
	int server = connect_to(address);

	for (ssize_t size; (size = read(commands, batch, sizeof(batch))) > 0;) {
		send_bytes(server, batch, size);
		receive(server, MSG_DONTWAIT, &replies);
	}
	send_bytes(server, quit, strlen(quit));
	receive(server, 0, &replies);
	printf("%zu %u\n", replies.size, replies.checksum);
	fflush(stdout);
	send_bytes(connect_to(address), shut_down, strlen(shut_down));
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (argc != 2)
		errx(2, "usage: redis COMMANDS");

	int commands = open(argv[1], O_RDONLY);

	if (commands < 0)
		err(2, "%s", argv[1]);
	snprintf(address.sun_path, sizeof(address.sun_path), "/tmp/bench-redis-%d", getpid());

	pid_t client = fork();

	if (client < 0)
		err(1, "fork");
	if (!client) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		run_client(commands, &address);
		_exit(0); /* an instrumented build must not write its counts twice */
	}

	char *options[] = {
		argv[0],
		"--port 0",
		"--unixsocketperm 600",
		"--set-proc-title no",
		"--logfile /dev/null",
		"--unixsocket",
		address.sun_path,
		"--save",
		"",
		NULL,
	};

	return redis_main(sizeof(options) / sizeof(*options) - 1, options);
}
