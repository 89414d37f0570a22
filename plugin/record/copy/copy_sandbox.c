// SPDX-License-Identifier: GPL-2.0-only
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "copy_sandbox.h"

#define MOST_MEMORY (1L << 30)
/* At real-time priority, a copy that spins for longer is killed. */
#define MOST_MICROSECONDS 20000

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, next_rows) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, next_rows)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define KILL BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define ALLOW_CALL(name) IF_EQUAL(SYS_##name, 1), ALLOW
#define ALLOW_CALL_WITH(name, argument, value) \
	IF_EQUAL(SYS_##name, 4), LOAD(args[argument]), IF_EQUAL(value, 1), ALLOW, KILL

static const struct sock_filter filter[] = {
	LOAD(arch),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 1, 0),
	KILL,
	LOAD(nr),
	ALLOW_CALL_WITH(read, 0, CHANNEL),
	ALLOW_CALL_WITH(write, 0, CHANNEL),
	ALLOW_CALL_WITH(mmap, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE),
	ALLOW_CALL(munmap),
	ALLOW_CALL(rt_sigreturn),
	ALLOW_CALL(exit_group),
#ifdef __x86_64__
	ALLOW_CALL(arch_prctl),
#endif
	KILL,
};

static bool become_user(const struct copy_setup *setup)
{
	static const struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	static const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3];
	long user = setup->user, group = setup->group;

	if (system_call(geteuid, 0) != user &&
	    (system_call(setgroups, 0) || system_call(setresgid, group, group, group) ||
	     system_call(setresuid, user, user, user)))
		return false;
	return !system_call(capset, (long)&header, (long)none);
}

bool sandbox_enter(const struct copy_setup *setup)
{
	static const u64 no_core[2], memory[2] = { MOST_MEMORY, MOST_MEMORY };
	static const u64 time[2] = { MOST_MICROSECONDS, MOST_MICROSECONDS };
	const struct sock_fprog program = { ARRAY_SIZE(filter), (struct sock_filter *)filter };

	/* These fail only where the limit is lower already. */
	system_call(prlimit64, 0, RLIMIT_AS, (long)memory);
	system_call(prlimit64, 0, RLIMIT_RTTIME, (long)time);
	/* A change of user clears the signal for the parent's death. */
	return !system_call(close_range, CHANNEL + 1, ~0U) &&
	       !system_call(prlimit64, 0, RLIMIT_CORE, (long)no_core) && become_user(setup) &&
	       !system_call(prctl, PR_SET_DUMPABLE, 0) &&
	       !system_call(prctl, PR_SET_PDEATHSIG, SIGKILL) &&
	       !system_call(prctl, PR_SET_NO_NEW_PRIVS, 1) &&
	       !system_call(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (long)&program);
}
