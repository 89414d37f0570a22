/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The aggregation core: what the samples showed, as integers keyed by object and offset. It holds
 * no inference and needs no binary, so that counts can be added together. Its size follows the
 * distinct addresses, not the samples. A struct counts owns all that it points to.
 */
#ifndef PROFGEN_COUNTS_H
#define PROFGEN_COUNTS_H

#include <profgen/base/build_id.h>
#include <profgen/base/error.h>
#include <profgen/base/string_pool.h>

/*
 * A place is an object's number and an offset in its file, in one word. 0 is unmapped memory. In
 * the kernel the offset is from _text (see kernel_image.h), and in a module from its start.
 */
typedef u64 place_t;

#define PLACE_OFFSET_BITS 40
#define PLACE_OFFSET_MASK ((1ULL << PLACE_OFFSET_BITS) - 1)
#define MAX_OBJECTS (1U << (64 - PLACE_OFFSET_BITS))

static inline place_t place_of(u32 object, u64 offset)
{
	return (u64)object << PLACE_OFFSET_BITS | (offset & PLACE_OFFSET_MASK);
}

static inline u32 place_object(place_t place)
{
	return place >> PLACE_OFFSET_BITS;
}

static inline u64 place_offset(place_t place)
{
	return place & PLACE_OFFSET_MASK;
}

enum object_kind {
	OBJECT_UNMAPPED,
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_ANONYMOUS, /* made at run time: JIT output, BPF programs */
	OBJECT_KERNEL,
	OBJECT_MODULE,
};

struct object_key {
	struct build_id build_id;
	const char *path; /* pooled; NULL if there is a build ID, and for unmapped memory */
	/* Code with no file has addresses for offsets. These are the bits that a place lacks. */
	u64 window;
	u64 fingerprint; /* see fingerprint.h; 0 if it is unknown, or the build ID is enough */
};

struct object {
	struct object_key key;
	enum object_kind kind;
	bool in_kernel;
	bool injected;	     /* one generated function, from perf inject --jit */
	string_vector paths; /* every name that it was mapped by, sorted */
};

/* Whether perf inject --jit wrote that file. It does so only after the code has run. */
bool object_path_is_injected(const char *path);

/* The symbol at a place that no file describes: only the recording host knows those. */
struct host_name {
	struct {
		place_t place;
	} key;
	place_t start;
	const char *name;
};

/* Values of `run` that are not lengths. */
#define RUN_UNKNOWN UINT32_MAX	      /* the newest entry, or control left the object */
#define RUN_BROKEN (UINT32_MAX - 1)   /* the next branch lies before the target, or very far on */
#define RUN_REPEATED (UINT32_MAX - 2) /* broken, and the next entry is a copy of this one */

/* What a branch has to do with an interrupt or a system call. */
enum interruption {
	INTERRUPTION_NONE,
	INTERRUPTION_CROSSES, /* one of its ends is in the kernel, and the other is not */
	/* The next entry touches the kernel, and with all such left out, `run` would be: */
	INTERRUPTION_RUN_UNKNOWN,
	INTERRUPTION_RUN, /* so many bytes as the value is greater than this */
};

/* A taken branch and the straight run after it. */
struct branch_key {
	place_t source, target;
	u32 run; /* from the target to the source of the next branch, in bytes */
	/*
	 * How many of the sample's entries touch the instructions of the target's object, among
	 * which --sample-period is shared. 0 unless a profile asks for that.
	 */
	u16 depth;
	u16 interruption;
};

struct branch_count {
	struct branch_key key;
	u64 count, mispredictions;
};

/* What all the entries of a row weigh, and those that were mispredicted. */
struct branch_weight {
	u64 all, mispredicted;
};

/*
 * A taken branch and the straight run before it, under the callers of that moment. An end that is
 * outside the object's instructions is 0. See context_walker.h.
 */
struct context_key {
	place_t source, target;
	u32 caller; /* the number of a frame that is a call in the same object, or 0 */
	u32 run;    /* up to the source, in bytes; or RUN_UNKNOWN */
};

struct context_count {
	struct context_key key;
	u64 count;
};

/* A caller. Stacks form a tree with the outermost frames at its root. */
struct frame {
	struct frame_key {
		place_t place;
		u32 caller;    /* a frame's number, which is its index plus 1; 0 for none */
		u32 is_return; /* the place is a return address, so the call lies just before it */
	} key;
};

/* A place within the instruction that @frame stands for. */
static inline place_t frame_site(const struct frame_key *frame)
{
	return frame->place - (frame->is_return && frame->place);
}

/* A taken branch on the way to an inexact sample. Paths form a tree with the newest at its root. */
struct path_entry {
	struct path_key {
		place_t source, target;
		u32 newer; /* an entry's number, which is its index plus 1; 0 for none */
		u32 mispredicted;
	} key;
};

#define MAX_PATH_ENTRIES 16

/* The members that no profile needs are left 0. */
struct sample_key {
	place_t ip;
	const char *command; /* pooled */
	u32 caller;	     /* the number of the innermost frame above the IP */
	u32 path;	     /* the number of the oldest entry kept */
	u32 exact;	     /* the kernel vouched for the IP */
	u32 thread;	     /* its ID, which is not saved */
};

struct sample_count {
	struct sample_key key;
	u64 samples, period;
};

typedef TABLE(struct sample_count) sample_table;

void sample_table_add(sample_table *table, const struct sample_key *key, u64 samples, u64 period);

/* The samples of a tracepoint that match a filter. With a field, its sum stands for the period. */
struct selection {
	const char *filter, *field; /* either may be NULL; not owned */
	u64 unmatched, weightless;
	sample_table samples;
};

/* What the samples of an event carry. */
enum event_trait {
	EVENT_BRANCH_STACK = 1 << 0,
	EVENT_CALL_CHAIN = 1 << 1,
	EVENT_BRANCHES_ARE_CALL_STACK = 1 << 2,
	EVENT_BRANCHES_FILTERED = 1 << 3, /* by type, so that two entries need not be neighbours */
	EVENT_CHAINS_UNWOUND = 1 << 4,	  /* all of them, so that none skips a caller */
	EVENT_MAPPINGS_HAVE_BUILD_IDS = 1 << 5,
};

/* The samples of one event that bear on one object. */
struct object_share {
	struct {
		u64 object;
	} key;
	u64 hits;	   /* the sampled IP is in it */
	u64 branch_stacks; /* some branch leads into it */
	/* Of those, the ones counted by context, and the ones whose call chain would mislead. */
	u64 unwound, frameless;
};

/* Why the user part of a stack was not unwound to its end. */
enum chain_fault {
	CHAIN_UNREADABLE, /* the registers and stack are missing, or failed a check */
	CHAIN_FOREIGN,	  /* a 32-bit process, or an architecture that we cannot unwind */
	CHAIN_NO_BINARY,
	CHAIN_NO_RULE, /* neither call-frame information nor a frame pointer leads on */
	CHAIN_CUT,     /* the stack is deeper than the copy */
	CHAIN_FAULTS
};

struct event {
	const char *name;
	u32 traits;
	u32 type, precision; /* with `config`, as in struct perf_event_attr */
	u64 config;
	u64 seen;	  /* all its samples */
	u64 counted;	  /* those that a profile wanted and perf's filters let through */
	u64 empty_stacks; /* of those, the ones whose branch stack had no entry */
	u64 chain_faults[CHAIN_FAULTS];
	/* These five serve the notes of the run that reads the samples, and are not saved. */
	u64 chain_limit; /* in frames; if a chain passes it, the host had raised it */
	u64 chains_at_limit, chains_past_limit;
	u64 longest_cut; /* the largest copy, in bytes, that a stack was too deep for */
	u64 wrong_path;	 /* branch entries that were left out */
	TABLE(struct object_share) shares;
	sample_table samples;
	TABLE(struct branch_count) branches;
	TABLE(struct context_count) contexts;
	/* These are for those two tables; see periods.h. */
	u64 period; /* of every sample, or of the first if they vary */
	bool has_period, periods_vary;
	bool periods_ignored; /* by every profile but the views */
	VECTOR(struct branch_weight) branch_periods;
	u64_vector context_periods;
	VECTOR(struct selection *) selections;
};

typedef VECTOR(struct event *) event_vector;

struct counts {
	struct string_pool strings;
	TABLE(struct object) objects; /* number 0 is unmapped memory */
	event_vector events;	      /* by name */
	TABLE(struct frame) frames;
	TABLE(struct path_entry) paths;
	TABLE(struct host_name) names;
	/* What the recordings lack. These are lower bounds unless the two flags are set. */
	u64 recorded;  /* the samples that they have, before any filter */
	u64 lost;      /* records */
	u64 throttles; /* how often the kernel stopped an event */
	u64 throttled; /* the samples missed meanwhile */
	bool knows_lost, knows_throttles;
};

void counts_init(struct counts *counts);
void counts_deinit(struct counts *counts);

/* Finds or adds the object with @key, and gives its number. The key's path follows from @path. */
__must_check struct error *counts_add_object(struct counts *counts, enum object_kind kind,
					     const char *path, struct object_key key, u32 *number);

/* Finds or adds an event. */
struct event *counts_add_event(struct counts *counts, const char *name);

static inline bool event_has_both_stacks(const struct event *event)
{
	return event->traits & EVENT_BRANCH_STACK && event->traits & EVENT_CALL_CHAIN;
}

/* The selection of @event for these very pointers, or NULL. */
struct selection *event_selection(const struct event *event, const char *filter, const char *field);

/* Finds or adds it. */
struct selection *event_add_selection(struct event *event, const char *filter, const char *field);

/* Each finds or adds a node and returns its number. */
u32 counts_add_frame(struct counts *counts, struct frame_key key);
u32 counts_add_path(struct counts *counts, struct path_key key);

static inline const struct frame_key *counts_frame(const struct counts *counts, u32 number)
{
	return &counts->frames.items[number - 1].key;
}

static inline const struct path_key *counts_path(const struct counts *counts, u32 number)
{
	return &counts->paths.items[number - 1].key;
}

static inline const struct host_name *counts_name(const struct counts *counts, place_t place)
{
	struct host_name wanted = { .key.place = place };

	return table_find(&counts->names, &wanted.key);
}

static inline const char *object_path(const struct object *object)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an object has at least one path */
	return object->paths.items[0];
}

/* Finds or adds the share of @object. */
static __always_inline struct object_share *event_share(struct event *event, u32 object)
{
	struct object_share wanted = { .key.object = object };

	return table_get(&event->shares, &wanted.key);
}

#endif
