// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <profgen/base/clock.h>
#include <profgen/base/path.h>

#include "../process.h"
#include "hold.h"
#include "tracer.h"
#include "triggers.h"

/* Bursts for each second of CPU time, and nanoseconds after which a thread is let go. */
#define COMMAND_RATE 500
#define COMMAND_PAUSE 20000000
#define ATTACHED_RATE 50
#define ATTACHED_PAUSE 800000

/* After so many nanoseconds, the thread that the timer saw may be deep in a system call. */
#define FRESH 100000
#define LATE_IN_A_ROW 8
#define SHORTEST_SLICE 100000
#define ENGINE_PRIORITY 1 /* the copies inherit it */
#define QUEUE_BYTES (4 << 20)

/*
 * Each CPU has a catcher, which holds threads. The one engine reads their memory, which can block
 * on swap or a network; the catcher does not wait for that past the deadline.
 */
struct tracer {
	const struct record_settings *settings;
	int channel;
	struct triggers triggers;
	struct copies copies;
	struct error *engine_failure;
	pid_t engine;
	int engine_cpu;
	sem_t job_ready, job_done;

	/* There is one burst at a time. Its catcher and the engine each count as a user. */
	atomic_int users;
	struct burst_job job;
	struct tracer_message message;
	struct burst_account account;
};

struct catcher {
	struct tracer *tracer;
	struct trigger *trigger;
};

u64 tracer_interval(const struct record_settings *settings)
{
	return 1000000000 / (settings->burst_rate		      ?:
				     record_follows_command(settings) ? COMMAND_RATE :
									ATTACHED_RATE);
}

bool tracer_wants_callers(const struct record_settings *settings)
{
	return settings->call_graph && !strcmp(settings->call_graph, "fp");
}

/*
 * The program waits while we do. Only root gets real time; an ordinary user can ask for a short
 * slice, which preempts from Linux 6.12.
 */
static void hurry(int priority)
{
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 slice, deadline, period;
	} attr = { .size = sizeof(attr), .slice = SHORTEST_SLICE };

	syscall(SYS_sched_setattr, 0, &attr, 0);
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority });
}

static void send_burst(struct tracer *tracer)
{
	const struct burst *burst = &tracer->message.burst;
	size_t size = (const char *)(burst->branches + burst->branch_count) -
		      (const char *)&tracer->message;

	tracer->account.endings[burst->ending]++;
	/* It takes two branches to bound a run of code. */
	if (burst->branch_count > 1 &&
	    send(tracer->channel, &tracer->message, size, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		tracer->account.unsent++;
}

static void *run_engine(void *owner)
{
	struct tracer *tracer = owner;

	hurry(ENGINE_PRIORITY);
	tracer->engine = gettid();
	tracer->engine_failure = copies_init(&tracer->copies);
	sem_post(&tracer->job_done);
	for (;;) {
		if (sem_wait(&tracer->job_ready))
			continue;
		triggers_report_changes(&tracer->triggers, &tracer->copies);
		copies_run(&tracer->copies, &tracer->job, &tracer->message.burst);
		sem_post(&tracer->job_done);
		send_burst(tracer);
		tracer->users--;
	}
	return NULL;
}

static void count_miss(struct tracer *tracer, enum burst_miss miss)
{
	__atomic_add_fetch(&tracer->account.misses[miss], 1, __ATOMIC_RELAXED);
}

static void count_pause(struct burst_account *account, u64 length)
{
	account->held += length;
	account->longest_pause = max(account->longest_pause, length);
	account->pauses[min(length / PAUSE_STEP, (u64)ARRAY_SIZE(account->pauses) - 1)]++;
}

/* Has the engine run the burst on this CPU, which the held thread left idle with warm caches. */
static void run_held(struct tracer *tracer, const struct trigger_sample *sample, int cpu)
{
	struct burst_job *job = &tracer->job;
	u64 deadline = sample->time +
		       (record_follows_command(tracer->settings) ? COMMAND_PAUSE : ATTACHED_PAUSE);

	job->pid = (pid_t)(tracer->message.pid = sample->pid);
	job->tid = (pid_t)(tracer->message.tid = sample->tid);
	job->cpu = sched_getcpu();
	job->released = false;
	tracer->message.cpu = cpu;
	tracer->message.time = sample->time;
	if (tracer->engine_cpu != job->cpu)
		process_pin(tracer->engine, tracer->engine_cpu = job->cpu);
	/* The engine may have finished the last job after its deadline. */
	sem_trywait(&tracer->job_done);
	tracer->users++;
	sem_post(&tracer->job_ready);
	sem_clockwait(&tracer->job_done, CLOCK_MONOTONIC,
		      &(struct timespec){ (time_t)(deadline / 1000000000),
					  (long)(deadline % 1000000000) });
	job->released = true;
}

static bool take_turn(struct tracer *tracer)
{
	int none = 0;

	return atomic_compare_exchange_strong(&tracer->users, &none, 1);
}

static void take_burst(struct tracer *tracer, const struct trigger_sample *sample, int cpu)
{
	if (hold_would_disturb((pid_t)sample->tid)) {
		count_miss(tracer, MISS_WOULD_DISTURB);
		return;
	}
	if (!take_turn(tracer)) {
		count_miss(tracer, MISS_BUSY);
		return;
	}

	enum hold_result result = hold_take((pid_t)sample->tid, &tracer->job.thread);

	if (result == HOLD_TAKEN) {
		run_held(tracer, sample, cpu);
		hold_release((pid_t)sample->tid);
		count_pause(&tracer->account, clock_nanoseconds() - sample->time);
	} else {
		count_miss(tracer, result == HOLD_REFUSED ? MISS_REFUSED : MISS_NOT_RUNNING);
	}
	tracer->users--;
}

/*
 * On the timer's own CPU, the catcher preempts the thread before that runs one more instruction, so
 * no system call is disturbed. Where the scheduler will not do that, an idle CPU is the next best.
 */
static void *run_catcher(void *owner)
{
	const struct catcher *catcher = owner;
	int cpu = catcher->trigger->cpu;

	hurry(ENGINE_PRIORITY + 1);
	for (bool on_its_cpu = true;; on_its_cpu = !on_its_cpu) {
		(on_its_cpu ? process_pin : process_keep_off)(0, cpu);
		for (int late = 0; late < LATE_IN_A_ROW;) {
			struct trigger_sample sample = trigger_wait(catcher->trigger);

			late = clock_nanoseconds() - sample.time > FRESH ? late + 1 : 0;
			if (late)
				count_miss(catcher->tracer, MISS_LATE);
			else
				take_burst(catcher->tracer, &sample, cpu);
		}
	}
	return NULL;
}

static struct error *start_thread(void *(*run)(void *), void *owner)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, owner);
	return errno ? error_failure("cannot start a thread: %m") : NULL;
}

static struct error *check_ptrace_allowed(const struct record_settings *settings, pid_t command)
{
	u64_vector pids __vector = {};

	process_parse_list(settings->pids, &pids);
	if (settings->cgroup)
		process_list_cgroup(settings->cgroup, &pids);
	else if (!settings->pids)
		vector_push(&pids, (u64)command);
	vector_for_each(pid, &pids) {
		u64_vector threads __vector = {};

		/* The first thread may have ended. */
		process_list((pid_t)*pid, &threads);
		errno = threads.count ? hold_try((pid_t)*vector_last(&threads)) : 0;
		if (errno && errno != ESRCH)
			return error_failure(
				"ptrace is not allowed on process %d (%m). Detach any debugger; run as root, "
				"or after: sudo sysctl kernel.yama.ptrace_scope=0; and give a container --cap-add SYS_PTRACE",
				(int)*pid);
	}
	return NULL;
}

static struct error *start(struct tracer *tracer, pid_t command)
{
	const struct record_settings *settings = tracer->settings;
	struct error *err;

	if (!sizeof(struct thread_state))
		return error_failure("it works only on x86-64 and AArch64");
	if ((err = check_ptrace_allowed(settings, command)) ||
	    (err = start_thread(run_engine, tracer)))
		return err;
	while (sem_wait(&tracer->job_done))
		;
	if ((err = tracer->engine_failure) ||
	    (err = triggers_open(&tracer->triggers, settings, command, tracer_interval(settings))))
		return err;

	struct catcher *catchers = memory_calloc(tracer->triggers.all.count, sizeof(*catchers));

	for (size_t i = 0; !err && i < tracer->triggers.all.count; i++) {
		catchers[i] = (struct catcher){ tracer, &tracer->triggers.all.items[i] };
		err = start_thread(run_catcher, &catchers[i]);
	}
	return err;
}

void tracer_serve(const struct record_settings *settings, int channel)
{
	/* The threads use it until the process ends. */
	static struct tracer tracer;
	struct tracer_message last = { .is_last = true };
	pid_t command;

	tracer = (struct tracer){ settings, channel, .engine_cpu = -1,
				  .job.most_branches = MOST_BRANCHES,
				  .job.wants_callers = tracer_wants_callers(settings) };
	sem_init(&tracer.job_ready, 0, 0);
	sem_init(&tracer.job_done, 0, 0);
	setsockopt(channel, SOL_SOCKET, SO_SNDBUF, &(int){ QUEUE_BYTES }, sizeof(int));
	/* Root may pass net.core.wmem_max. */
	setsockopt(channel, SOL_SOCKET, SO_SNDBUFFORCE, &(int){ QUEUE_BYTES }, sizeof(int));
	if (recv(channel, &command, sizeof(command), 0) != sizeof(command))
		return;

	struct error *err = start(&tracer, command);
	const char *answer = err ? err->text : "";

	send(channel, answer, strlen(answer) + 1, MSG_NOSIGNAL);
	if (!err)
		recv(channel, &command, sizeof(command), 0);
	/* A burst that is under way ends first, unless its engine is stuck. */
	for (int tries = 0; tries < 2000 && !take_turn(&tracer); tries++)
		usleep(500);
	vector_for_each(timer, &tracer.triggers.timers)
		close(*timer);
	last.account = tracer.account;
	send(channel, &last, sizeof(last), MSG_NOSIGNAL);
}
