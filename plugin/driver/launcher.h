/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The driver's other role, between `perf record` and the recorded command. When perf streams, it
 * takes the command's standard output away; and its exit status may be its own or the command's.
 * The launcher gives the output back, and reports the command's fate apart.
 *
 *	profgen LAUNCHER_WORD OUTPUT-FD REPORT-FD SECONDS [COMMAND...]
 *
 * Unless SECONDS is negative, it ends the command after that long. With no command it only waits.
 */
#ifndef PROFGEN_LAUNCHER_H
#define PROFGEN_LAUNCHER_H

#include <profgen/base/error.h>

#define LAUNCHER_WORD "record--launcher"

struct launch_report {
	int failure;	 /* the errno that kept the command from running, or 0 */
	int was_stopped; /* as its time was up */
	int wait_status;
};

/* @argv is what follows LAUNCHER_WORD. */
__must_check struct error *launcher_run(int argc, char *const *argv);

#endif
