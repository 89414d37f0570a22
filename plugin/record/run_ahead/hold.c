// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <profgen/base/path.h>

#include "../process.h"
#include "hold.h"

#define EPOLL_PWAIT2 441

/* Returns how much of the register set there was. */
static __unused size_t transfer(int request, pid_t tid, long set, void *data, size_t size)
{
	struct iovec part = { data, size };

	return ptrace(request, tid, set, &part) ? 0 : part.iov_len;
}

#define GET(tid, set, object) transfer(PTRACE_GETREGSET, tid, set, &(object), sizeof(object))
#define SET(tid, set, object) transfer(PTRACE_SETREGSET, tid, set, &(object), sizeof(object))

/*
 * A thread can enter the kernel just as we stop it. Most calls then restart by themselves, but
 * epoll_wait() and a few others would fail with EINTR. leave_system_call() makes them restart too,
 * and says whether the thread was in a call.
 */
#ifdef RUN_AHEAD_X86

/* The kernel's own code for "restart, unless a signal's handler runs". */
#define ERESTARTNOHAND 514

bool hold_read_state(pid_t tid, struct thread_state *state)
{
	return GET(tid, NT_PRSTATUS, state->regs) == sizeof(state->regs) &&
	       GET(tid, NT_X86_XSTATE, state->vectors);
}

static bool leave_system_call(pid_t tid, struct thread_state *state)
{
	long call = (long)state->regs.orig_rax;

	/* close() has done its work even then. */
	if (call >= 0 && call != SYS_close && (long)state->regs.rax == -EINTR) {
		state->regs.rax = -ERESTARTNOHAND;
		SET(tid, NT_PRSTATUS, state->regs);
	}
	return call >= 0;
}

#elif defined(RUN_AHEAD_AARCH64)

#define SYSTEM_CALL_INSTRUCTION 0xd4000001

bool hold_read_state(pid_t tid, struct thread_state *state)
{
	if (!GET(tid, NT_ARM_SVE, state->scalable))
		state->scalable.is_live = 0;
	return GET(tid, NT_PRSTATUS, state->regs) == sizeof(state->regs) &&
	       GET(tid, NT_PRFPREG, state->vectors) && GET(tid, NT_ARM_TLS, state->thread_pointer);
}

/* The result has replaced the first argument. /proc shows that while a call's number is set. */
static bool read_first_argument(pid_t tid, int call, u64 *argument)
{
	char path[32], text[256] = "";
	int none = -1;

	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);

	int fd __close = open(path, O_RDONLY | O_CLOEXEC);
	bool known = SET(tid, NT_ARM_SYSTEM_CALL, call) && read(fd, text, sizeof(text) - 1) > 0 &&
		     sscanf(text, "%*d %" SCNx64, argument) == 1;

	SET(tid, NT_ARM_SYSTEM_CALL, none);
	return known;
}

static bool is_epoll(pid_t tid, u64 fd)
{
	char path[64], target[32] = "";

	snprintf(path, sizeof(path), "/proc/%d/fd/%" PRIu64, tid, fd);
	return readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "[eventpoll]");
}

/* This kernel forgets the call before it stops, so only epoll's can be recognised for sure. */
static bool leave_system_call(pid_t tid, struct thread_state *state)
{
	struct user_regs_struct *regs = &state->regs;
	int call = (int)regs->regs[8];
	u64 fd;

	if ((long)regs->regs[0] != -EINTR || (call != SYS_epoll_pwait && call != EPOLL_PWAIT2) ||
	    (u32)ptrace(PTRACE_PEEKTEXT, tid, regs->pc - 4, 0) != SYSTEM_CALL_INSTRUCTION)
		return false;
	if (read_first_argument(tid, call, &fd) && is_epoll(tid, fd)) {
		regs->regs[0] = fd;
		regs->pc -= 4;
		SET(tid, NT_PRSTATUS, *regs);
	}
	return true;
}

#else

bool hold_read_state(pid_t tid __unused, struct thread_state *state __unused)
{
	return false;
}

static bool leave_system_call(pid_t tid __unused, struct thread_state *state __unused)
{
	return false;
}

#endif

static void detach(pid_t tid, long signal)
{
	siginfo_t end;

	/* It was killed meanwhile. Its parent hears of that only after we have. */
	if (ptrace(PTRACE_DETACH, tid, 0, signal))
		waitid(P_ALL, 0, &end, WEXITED | __WALL | __WNOTHREAD);
}

/* These fail with EINTR even for a signal that has no handler; see signal(7). */
static bool is_never_restarted(long call)
{
#ifdef SYS_epoll_wait
	if (call == SYS_epoll_wait)
		return true;
#endif
	return call == SYS_epoll_pwait || call == EPOLL_PWAIT2 || call == SYS_rt_sigtimedwait ||
	       call == SYS_io_getevents || call == SYS_semtimedop;
}

bool hold_would_disturb(pid_t tid)
{
	u64_vector threads __vector = {};

	if (!process_thread_has_child(tid) || !process_takes_by_default(tid, SIGCHLD))
		return false;
	process_list(tid, &threads);
	vector_for_each(other, &threads)
		if ((pid_t)*other != tid &&
		    is_never_restarted(process_system_call((pid_t)*other)) &&
		    process_takes_by_default((pid_t)*other, SIGCHLD))
			return true;
	return false;
}

enum hold_result hold_take(pid_t tid, struct thread_state *state)
{
	siginfo_t stop = {};

	if (!process_thread_runs(tid))
		return HOLD_NOT_RUNNING;
	/* Without that stop, we would not hear of a first thread that ends before the others. */
	if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACEEXIT))
		return process_thread_runs(tid) ? HOLD_REFUSED : HOLD_NOT_RUNNING;
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	/* exec can change its ID. With WNOWAIT, a signal on its way is not lost if we die. */
	waitid(P_ALL, 0, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL | __WNOTHREAD);

	bool is_ours = stop.si_code == CLD_TRAPPED && stop.si_pid == tid &&
		       stop.si_status == (SIGTRAP | PTRACE_EVENT_STOP << 8);
	bool has_state = is_ours && hold_read_state(tid, state);

	if (has_state && !leave_system_call(tid, state))
		return HOLD_TAKEN;
	detach(stop.si_pid, stop.si_status >> 8 ? 0 : stop.si_status);
	return is_ours && !has_state ? HOLD_REFUSED : HOLD_NOT_RUNNING;
}

void hold_release(pid_t tid)
{
	detach(tid, 0);
}

static void *seize(void *pid_then_failure)
{
	int *word = pid_then_failure;

	*word = ptrace(PTRACE_SEIZE, *word, 0, 0) ? errno : 0;
	return NULL;
}

/* Only a stopped thread can be detached, but the end of its tracer frees any. */
int hold_try(pid_t pid)
{
	pthread_t thread;
	int word = pid, failure = pthread_create(&thread, NULL, seize, &word);

	return failure ?: pthread_join(thread, NULL) ?: word;
}
