// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks run-ahead against the thread itself: oracle BURSTS BRANCHES COMMAND...
 *
 * It holds the command's first thread, takes a burst of at most BRANCHES, and then single-steps the
 * thread. The taken branches must be the burst's. The command is run as often as that needs.
 */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <profgen/base/path.h>
#include <profgen/binary/instruction.h>

#include "../../plugin/record/process.h"
#include "../../plugin/record/run_ahead/copies.h"
#include "../../plugin/record/run_ahead/hold.h"

#define MOST_MICROSECONDS_BETWEEN 300
/* A repeated string instruction stays in place, for one step on each byte. */
#define MOST_REPEATS 2000

enum verdict {
	EQUAL,
	UNDECIDED, /* a signal came, or the thread did what cannot be repeated or stepped */
	DIFFERENT,
	VERDICTS
};

struct oracle {
	struct burst_job job;
	struct copies copies;
	struct burst burst;
	u64 verdicts[VERDICTS], branches, failed_bursts;
	u64 code_signature; /* changes with the command's executable mappings */
	struct address_span vdso;
	long signal; /* that arrived during the steps */
};

#ifdef RUN_AHEAD_X86
#define PROGRAM_COUNTER rip
#define decode x86_64_decode

static bool cannot_be_repeated(const u8 *bytes)
{
	return !memcmp(bytes, "\x0f\x31", 2) || !memcmp(bytes, "\x0f\x01\xf9", 3); /* RDTSC(P) */
}
#else
#define PROGRAM_COUNTER pc
#define decode aarch64_decode

/* It reads the clock; or it is an exclusive load, whose store fails after every step. */
static bool cannot_be_repeated(const u8 *bytes)
{
	u32 word;

	memcpy(&word, bytes, sizeof(word));
	return (word & 0xffffff00) == 0xd53be000 || (word & 0x3fc00000) == 0x08400000;
}
#endif

static u64 program_counter(pid_t tid)
{
	struct user_regs_struct regs = {};

	ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){ &regs, sizeof(regs) });
	return regs.PROGRAM_COUNTER;
}

/* False if the instruction cannot be repeated. The copy's own decoder has no part in this. */
static bool read_instruction(pid_t tid, struct instruction *insn)
{
	u8 bytes[32] = {};
	struct iovec local = { bytes, sizeof(bytes) };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec remote = { (void *)insn->address, sizeof(bytes) };

	process_vm_readv(tid, &local, 1, &remote, 1, 0);
	decode(bytes, sizeof(bytes), insn);
	if (insn->kind == INSN_PREFIX) {
		decode(bytes + 1, sizeof(bytes) - 1, insn);
		insn->size++;
	}
	return !cannot_be_repeated(bytes);
}

static bool step(struct oracle *oracle)
{
	int status = 0;

	ptrace(PTRACE_SINGLESTEP, oracle->job.tid, 0, 0);
	waitpid(oracle->job.tid, &status, __WALL);
	if (WSTOPSIG(status) != SIGTRAP)
		oracle->signal = WSTOPSIG(status);
	return !oracle->signal;
}

static enum verdict follow(struct oracle *oracle)
{
	const struct burst *burst = &oracle->burst;
	pid_t tid = oracle->job.tid;
	u64 at = program_counter(tid);

	for (size_t i = 0, repeats = 0; i < burst->branch_count;) {
		struct instruction insn = { .address = at };

		if (!read_instruction(tid, &insn) || !step(oracle))
			return UNDECIDED;
		at = program_counter(tid);
		if (insn.address == burst->branches[i].from && at == burst->branches[i].to &&
		    instruction_is_branch(&insn)) {
			i++;
			continue;
		}
		if (at == insn.address && ++repeats > MOST_REPEATS)
			return UNDECIDED;
		if (insn.address != burst->branches[i].from &&
		    (at == instruction_end(&insn) || at == insn.address))
			continue;
		/* It waits if the kernel is setting the clock just then. */
		if (insn.address >= oracle->vdso.start && insn.address < oracle->vdso.end)
			return UNDECIDED;
		fprintf(stderr,
			"branch %zu: the burst has %" PRIx64 "->%" PRIx64 ", the thread %" PRIx64
			"->%" PRIx64 "\n",
			i, burst->branches[i].from, burst->branches[i].to, insn.address, at);
		return DIFFERENT;
	}
	oracle->branches += burst->branch_count;
	return burst->branch_count ? EQUAL : UNDECIDED;
}

static void note_mapping(void *owner, const struct process_mapping *mapping)
{
	struct oracle *oracle = owner;

	if (mapping->access[2] == 'x')
		oracle->code_signature =
			oracle->code_signature * 31 + mapping->start + mapping->end;
	if (has_prefix(mapping->path, "[vdso"))
		oracle->vdso = (struct address_span){ mapping->start, mapping->end };
}

/*
 * The other threads could change the memory between the burst and the steps. One may start another
 * before it stops, so we look again until there is no new one.
 */
static void stop_others(pid_t pid, u64_vector *others)
{
	u64_vector found __vector = {};

	process_list(pid, &found);
	vector_filter(&found, tid, (pid_t)*tid != pid && !ptrace(PTRACE_SEIZE, (pid_t)*tid, 0, 0));
	vector_for_each(tid, &found) {
		ptrace(PTRACE_INTERRUPT, (pid_t)*tid, 0, 0);
		waitpid((pid_t)*tid, NULL, __WALL);
		vector_push(others, *tid);
	}
	if (found.count)
		stop_others(pid, others);
}

static void check_burst(struct oracle *oracle, pid_t pid)
{
	u64_vector others __vector = {};
	u64 signature = oracle->code_signature;

	oracle->job.pid = oracle->job.tid = pid;
	if (hold_take(pid, &oracle->job.thread) != HOLD_TAKEN)
		return;
	stop_others(pid, &others);
	oracle->code_signature = pid;
	process_for_each_mapping(pid, note_mapping, oracle);
	if (signature != oracle->code_signature)
		copies_forget(&oracle->copies, 0);
	copies_run(&oracle->copies, &oracle->job, &oracle->burst);
	oracle->failed_bursts += oracle->burst.ending >= ENDING_FAULT;
	oracle->signal = 0;
	oracle->verdicts[follow(oracle)]++;
	vector_for_each(tid, &others)
		ptrace(PTRACE_DETACH, (pid_t)*tid, 0, 0);
	ptrace(PTRACE_DETACH, pid, 0, oracle->signal);
}

int main(int argc, char **argv)
{
	static struct oracle oracle;
	struct child child = {};
	int nowhere = open("/dev/null", O_WRONLY), status = 0;

	if (argc < 4 || copies_init(&oracle.copies))
		return 2;

	u64 wanted = strtoull(argv[1], NULL, 10), *verdicts = oracle.verdicts;

	/* A step is several times as fast when it wakes no other CPU. */
	process_pin(0, oracle.job.cpu = sched_getcpu());
	oracle.job.most_branches = strtoul(argv[2], NULL, 10);
	while (verdicts[EQUAL] + verdicts[DIFFERENT] < wanted &&
	       verdicts[UNDECIDED] < 10 * wanted) {
		if (!child.pid && child_start(&child, argv + 3, -1, nowhere, -1))
			return 2;
		usleep(random() % MOST_MICROSECONDS_BETWEEN);
		check_burst(&oracle, child.pid);
		if (waitpid(child.pid, &status, WNOHANG))
			child.pid = 0;
		if (status)
			return 1;
	}
	if (child.pid)
		child_kill(&child);
	copies_deinit(&oracle.copies);
	printf("equal %" PRIu64 "\nundecided %" PRIu64 "\ndifferent %" PRIu64 "\nfailed %" PRIu64
	       "\nbranches %" PRIu64 "\n",
	       verdicts[EQUAL], verdicts[UNDECIDED], verdicts[DIFFERENT], oracle.failed_bursts,
	       oracle.branches);
	return 0;
}
