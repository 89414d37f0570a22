// SPDX-License-Identifier: GPL-2.0-only
#include "copy_burst.h"
#include "copy_blocks.h"
#include "copy_machine.h"
#include "copy_pages.h"

/*
 * Calling contexts cannot be built from a burst that ends in a prologue. So once a burst is within
 * this many branches of its full length, it ends at the next conditional branch.
 */
#define LAST_FEW_BRANCHES 24

struct open_call {
	u64 return_address, stack_pointer;
};

static struct {
	struct copy_shared *shared;
	struct open_call calls[MOST_BRANCHES]; /* those of this burst that have not returned */
	size_t call_count;
	u64 outer_frame; /* of the function that made the first of them */
	bool knows_outer_frame;
	bool running;
} state;

/* False if the frame cannot be read. */
static bool read_frame(u64 frame, u64 words[2], enum burst_ending *ending)
{
	if (frame % sizeof(u64) || (*ending = pages_fetch(frame)) ||
	    (*ending = pages_fetch(frame + sizeof(u64))))
		return false;
	bytes_copy(words, memory_at(frame), 2 * sizeof(u64));
	return true;
}

/* Our own log has the calls of this burst, even to functions without a frame. */
static void find_callers(struct burst *burst)
{
	enum burst_ending ending = ENDING_FULL;
	u64 words[2];

	burst->frame_count = 0;
	for (size_t i = state.call_count; i && burst->frame_count < MOST_FRAMES; i--)
		burst->callers[burst->frame_count++] = state.calls[i - 1].return_address;
	for (u64 frame = state.outer_frame;
	     burst->frame_count < MOST_FRAMES && read_frame(frame, words, &ending) && words[1];
	     frame = words[0]) {
		burst->callers[burst->frame_count++] = machine_code_address(words[1]);
		if (words[0] <= frame)
			break;
	}
	/* Half a chain would pass for a whole one. */
	if (ending == ENDING_DEADLINE || ending == ENDING_PAGES) {
		burst->ending = ending;
		burst->branch_count = 0;
	}
}

static __noreturn void serve(void);

static __noreturn void report(void)
{
	state.running = false;
	if (state.shared->wants_callers)
		find_callers(&state.shared->burst);
	pages_choose_kept();
	serve();
}

static __noreturn void end_burst(enum burst_ending ending)
{
	state.shared->burst.ending = ending;
	machine_restart(report);
}

/* At a call, and after a return, the frame pointer is sure to be the function's own. */
static void follow_calls(const struct block_exit *exit)
{
	/* longjmp() and exceptions leave several calls at once. */
	while (state.call_count &&
	       state.calls[state.call_count - 1].stack_pointer < exit->stack_pointer)
		state.call_count--;
	/* On AArch64, a return does not move the stack pointer. */
	if (exit->kind == EXIT_RETURN && state.call_count &&
	    state.calls[state.call_count - 1].return_address == exit->to &&
	    state.calls[state.call_count - 1].stack_pointer == exit->stack_pointer)
		state.call_count--;
	if (!state.call_count && (exit->kind >= EXIT_CALL || !state.knows_outer_frame)) {
		state.outer_frame = exit->frame_pointer;
		state.knows_outer_frame = exit->kind >= EXIT_CALL;
	}
	if (exit->kind == EXIT_CALL)
		state.calls[state.call_count++] =
			(struct open_call){ exit->next, exit->stack_pointer };
}

static const void *take_exit(const struct block_exit *exit)
{
	struct burst *burst = &state.shared->burst;

	if (exit->kind >= EXIT_END)
		end_burst(exit->kind - EXIT_END);
	if (exit->kind != EXIT_ONWARD) {
		burst->branches[burst->branch_count++] =
			(struct burst_branch){ exit->from, exit->to };
		if (state.shared->wants_callers)
			follow_calls(exit);
		if (burst->branch_count +
			    (exit->kind == EXIT_CONDITIONAL ? LAST_FEW_BRANCHES : 0) >=
		    state.shared->most_branches)
			end_burst(ENDING_FULL);
	}
	return blocks_find(exit->to);
}

void burst_handle_fault(int number, siginfo_t *info, void *context __unused)
{
	if (!state.running)
		system_exit();
	if (number != SIGSEGV || info->si_code != SEGV_MAPERR)
		end_burst(ENDING_FAULT);

	enum burst_ending ending = pages_fetch((u64)info->si_addr);

	if (ending != ENDING_FULL)
		end_burst(ending);
}

static void serve(void)
{
	struct copy_shared *shared = state.shared;

	channel_send(COPY_DONE);
	pages_drop_rest();
	channel_receive();
	if (shared->forget || pages_are_crowded()) {
		pages_forget();
		blocks_forget();
	}
	pages_refresh();
	state.call_count = 0;
	state.knows_outer_frame = false;
	state.outer_frame = THREAD_FRAME_POINTER(&shared->thread);
	/* The outer frames are fetched now, as the thread may be gone from them by the end. */
	if (shared->wants_callers)
		find_callers(&shared->burst);
	shared->burst.branch_count = 0;
	state.running = true;
	machine_run(&shared->thread, take_exit);
}

void burst_serve(struct copy_shared *shared)
{
	state.shared = shared;
	serve();
}
