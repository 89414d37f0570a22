// SPDX-License-Identifier: GPL-2.0-only
#include <coroutine>
#include <stdio.h>
#include <stdlib.h>

#include "features.h"

/* The formatter would move the lines whose places are under test. */
/* clang-format off */

static void lambda(float step)
{
	auto add = [&](int count) APART {
		for (int i = 0; i < count; i++)
			cells[i] += step * 9; /* hot */
	};

	add(size);
}

template <class Work> APART void apply(Work work)
{
	work(size);
}

static void inlined_lambda(float step)
{
	apply([step](auto count) {
		for (int i = 0; i < count; i++)
			cells[i] += step * 11; /* hot: internal */
	});
}

static void long_capture(float step)
{
	float other = step + 1;

	apply([
		step,
		other
	](int count)
	{
		for (int i = 0; i < count; i++)
			cells[i] += step * other; /* hot: internal */
	});
}

static void lambda_in_lambda(float step)
{
	apply([=](int count) {
		auto one = [=](int i) {
			cells[i] += step * 13; /* hot: internal */
		};

		for (int i = 0; i < count; i++)
			one(i);
	});
}

float wide[SIZE * 32];

APART void openmp_loop(float step)
{
	int count = size * 32;

#pragma omp parallel for
	for (int i = 0; i < count; i++)
		wide[i] += step * 15; /* hot: dotted */
}

APART void openmp_task(float step)
{
	int count = size * 32;

#pragma omp task firstprivate(count, step)
	{
		for (int i = 0; i < count; i++)
			wide[i] += step * 17; /* hot: dotted */
	}
#pragma omp taskwait
}

APART void openmp_pair(float step)
{
#pragma omp parallel for
	for (int i = 0; i < size; i++)
		cells[i] += step * 51; /* hot: regions */

#pragma omp parallel firstprivate(step)
	{
		int count = size;

		if (count < 0)
			abort();
#pragma omp for
		for (int i = 0; i < count; i++)
			cells[i] += step * 53; /* hot: regions */
	}
}

struct task {
	struct promise_type {
		task get_return_object() { return { std::coroutine_handle<promise_type>::from_promise(*this) }; }
		std::suspend_always initial_suspend() { return {}; }
		std::suspend_always final_suspend() noexcept { return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};

	std::coroutine_handle<> handle;
};

APART task stepper(float step)
{
	for (;;) {
		for (int i = 0, count = size; i < count; i++)
			cells[i] += step * 19; /* hot: coroutine */
		co_await std::suspend_always{};
	}
}

static void coroutine(float step)
{
	static task running = stepper(step);

	running.handle.resume();
}

__attribute__((target_clones("sse4.2", "default"))) void cloned(float step)
{
	for (int i = 0; i < size; i++)
		cells[i] += step * 21; /* hot: clones */
}

__attribute__((target("default"))) void versioned(float step)
{
	for (int i = 0; i < size; i++)
		cells[i] += step * 23;
}

__attribute__((target("sse4.2"))) void versioned(float step)
{
	int count = size;

	for (int i = 0; i < count; i++)
		cells[i] += step * 23; /* hot: dotted */
}

static void target_clones(float step)
{
	cloned(step);
}

static void target_versions(float step)
{
	versioned(step);
}

struct visible {
	APART visible(float step)
	{
		for (int i = 0; i < size; i++)
			cells[i] += step * 25; /* hot */
	}
};

namespace {
struct hidden {
	float step;

	APART hidden(float given) : step(given)
	{
		for (int i = 0; i < size; i++)
			cells[i] += given * 27; /* hot */
	}

	APART ~hidden()
	{
		float last = step;

		for (int i = 0; i < size; i++)
			cells[i] += last * 29; /* hot */
	}
};

template <int Factor> APART void scaled(float step)
{
	for (int i = 0; i < size; i++)
		cells[i] += step * Factor; /* hot */
}

template <int Factor> void scaled_inline(float step)
{
	for (int i = 0; i < size; i++)
		cells[i] -= step * Factor; /* hot: internal */
}

struct member {
	member()
	{
		for (int i = 0; i < size; i++)
			cells[i] += 31; /* hot: internal */
	}
};
}

static void constructors(float step)
{
	visible one(step);
	hidden two(step);
}

struct implicit {
	member inside;
	int number = 1;
};

static void implicit_constructor(float step)
{
	cells[0] += implicit().number * step;
}

static void anonymous_templates(float step)
{
	scaled<33>(step);
	scaled<35>(step);
	scaled_inline<37>(step);
	scaled_inline<39>(step);
}

struct first_base {
	virtual void idle() {}
};

struct second_base {
	virtual void work(float step) = 0;
};

struct derived : first_base, second_base {
	void work(float step) override;
};

void derived::work(float step)
{
	for (int i = 0; i < size; i++)
		cells[i] += step * 41; /* hot */
}

static void thunk(float step)
{
	static derived object;
	second_base *volatile base = &object;

	base->work(step);
}

APART void may_throw(float step)
{
	if (step > 0)
		throw step;
}

static void exceptions(float step)
{
	static int calls;

	try {
		may_throw(calls++ % 256 ? 0 : step);
		for (int i = 0; i < size; i++)
			cells[i] += step * 43; /* hot */
	} catch (float thrown) {
		cells[0] += thrown;
	}
}

#define DEFINE_STEPS(name, factor)                 \
	static APART void name(float step)         \
	{                                          \
		for (int i = 0; i < size; i++)     \
			cells[i] += step * factor; \
	}

DEFINE_STEPS(macro, 45) /* hot */

APART void never_called(float step)
{
	for (int i = 0; i < size; i++)
		cells[i] += step * 47;
}

APART void same_code(float step)
{
	/* This comment keeps the offsets of the lines apart from those above. */

	for (int i = 0; i < size; i++)
		cells[i] += step * 47; /* hot: folded */
}

static void folded(float step)
{
	if (step < 0)
		never_called(step);
	else
		same_code(step);
}

extern "C" {
static APART void namesake(float step)
{
	for (int i = 0; i < size; i++)
		cells[i] += step * 49; /* hot: namesake */
}
}

static void namesakes(float step)
{
	namesake(step);
	namesake_in_c(step);
}

static void other_file(float step)
{
	across_files(step);
}

/* The test counts the instructions from one call of this to the next. */
extern "C" APART void feature_done(const char *name)
{
	printf("%s %g\n", name, cells[0] + cells[SIZE - 1] + wide[SIZE]);
}

#define FEATURE(name) { #name, name }

static const struct {
	const char *name;
	void (*volatile run)(float step);
} features[] = {
	FEATURE(lambda), FEATURE(inlined_lambda), FEATURE(long_capture), FEATURE(lambda_in_lambda),
	FEATURE(openmp_loop), FEATURE(openmp_task), FEATURE(openmp_pair),
	FEATURE(coroutine), FEATURE(target_clones), FEATURE(target_versions),
	FEATURE(constructors), FEATURE(implicit_constructor), FEATURE(anonymous_templates),
	FEATURE(thunk), FEATURE(exceptions), FEATURE(macro), FEATURE(folded), FEATURE(namesakes),
	FEATURE(nested_function), FEATURE(other_file),
};

int main(int argc, char **argv)
{
	int rounds = atoi(argv[1]);

	feature_done("start");
	for (auto &feature : features) {
		for (int i = 0; i < rounds; i++)
			feature.run(argc);
		feature_done(feature.name);
	}
}
