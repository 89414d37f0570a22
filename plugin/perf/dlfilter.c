// SPDX-License-Identifier: GPL-2.0-only
/* The entry points that `perf script --dlfilter` calls. The profiles are written as perf exits. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include <profgen/base/message.h>
#include <profgen/base/status_pipe.h>
#include <profgen/options/help.h>
#include <profgen/options/option_parser.h>
#include <profgen/perfdata/recording_facts.h>
#include <profgen/session/progress.h>

#include "host.h"
#include "map_watch.h"
#include "moved_text.h"
#include "perf_interface.h"
#include "perf_options.h"
#include "skip_watch.h"
#include "user_state.h"

/* The filters' answer that keeps perf from printing the sample. */
#define CONSUMED 1
#define SAMPLES_BETWEEN_POLLS 1024
/* PERF_IP_FLAG_BRANCH_MISS, which perf passes on though its header for plugins lacks it. */
#define FLAG_BRANCH_MISS (1 << 15)

struct perf_dlfilter_fns perf_dlfilter_fns;

struct plugin {
	struct options options;
	struct session session;
	struct progress progress;
	struct map_watch maps;
	struct moved_text moved;
	struct memfd_code memfds;
	struct skip_watch skips;
	void *ctx;	      /* perf's, for the sample in hand */
	u32 process;	      /* of that sample */
	struct sample sample; /* the one in hand: to clear a new one each time is slow */
	struct string_pool event_names;
	const char *event;  /* the name of the last sample's, pooled */
	bool is_spe_branch; /* that event is SPE's `branch` */
	struct perf_branch_entry spe_branch;
	u64 spe_interval; /* perf's periods count SPE's records, and each stands for this many */
	int status_pipe;
	struct memory_hook hook;
	struct error *error; /* why we stopped perf */
	u64 samples;
	bool unfiltered; /* perf would pass on every sample of the host */
};

/* stop() gets no data both when start() failed and when it never ran. This tells them apart. */
static bool start_called;

static struct error *conclude(struct plugin *plugin, int perf_status)
{
	bool interrupted = host_interrupted();
	struct error *err;

	host_release_interrupt();
	progress_finish(&plugin->progress, plugin->samples,
			plugin->error || perf_status ? "" : "; building profiles");
	if (plugin->error)
		return plugin->error;
	if (interrupted && plugin->session.has_file)
		return &error_interrupted;
	if ((err = skip_watch_check(&plugin->skips)) ||
	    (perf_status && !plugin->samples && (err = options_explain_refusal(&plugin->options))))
		return err;
	if (perf_status)
		return error_failure(
			"perf stopped with status %d before the end of the recording, so nothing was written; "
			"unless it says otherwise above, the recording is cut or corrupt, or needs a newer perf",
			perf_status & 255);
	/* Ctrl-C is how a live recording is ended. */
	if (interrupted && !plugin->options.quiet)
		message_note("interrupted; the stream was read to its end");
	session_end_samples(&plugin->session, plugin->maps.proven ? &plugin->maps.lost : NULL);
	return session_finish(&plugin->session);
}

/* Ends the run with @status, which it returns. */
static int plugin_end(struct plugin *plugin, int status)
{
	status_pipe_write(plugin->status_pipe, status);
	memory_hook_drop(&plugin->hook);
	stream_tap_stop(&plugin->maps.tap);
	if (plugin->session.standard_output > STDERR_FILENO)
		close(plugin->session.standard_output);
	moved_text_deinit(&plugin->moved);
	memfd_code_deinit(&plugin->memfds);
	session_deinit(&plugin->session);
	stream_tap_stop(&plugin->skips.tap);
	string_pool_deinit(&plugin->event_names);
	options_deinit(&plugin->options);
	free(plugin);
	return status;
}

static void report_lack_of_memory(void *data)
{
	struct plugin *plugin = data;

	progress_abandon(&plugin->progress);
	status_pipe_write(plugin->status_pipe, memory_fail_status());
}

static int at_perf_exit(int perf_status, void *plugin)
{
	return plugin_end(plugin, message_error(conclude(plugin, perf_status)));
}

static struct error *plugin_init(struct plugin *plugin, void *ctx)
{
	const struct options *options = &plugin->options;
	struct session *session = &plugin->session;
	int argc = 0;
	char **argv = perf_dlfilter_fns.args(ctx, &argc);
	struct error *err = options_parse(&plugin->options, argc, argv);

	if (err || (err = status_pipe_open(options->driver.status_pipe, &plugin->status_pipe)))
		return err;
	if (options_ask_for_help(options))
		exit(message_error(help_print(options)));
	if (options->perf_arguments.count && !options->driven)
		return error_usage(
			"%s is for perf itself; give it to perf script, before the plugin's options",
			options->perf_arguments.items[0]);
	if (options->inputs.count > 1)
		return error_usage(
			"perf script reads one recording; to add several, use perf profgen");
	if (options->driver.cache && setenv("PERF_BUILDID_DIR", options->driver.cache, 1))
		memory_fail();
	plugin->moved.named = &session->catalog.named;
	plugin->maps.moved = &plugin->moved;
	plugin->maps.memfds = &plugin->memfds;
	elf_file_allow_many();
	if ((err = session_init(session, options)) || (err = host_find_recording(session)))
		return err;
	plugin->memfds.root = session->catalog.root;
	session_allow_rescue(session, argv, argc);
	if (session_uses_standard_output(session) && (err = host_claim_standard_output(session)))
		return err;
	if (options->driven ? options_show_mappings(options) : options->restarted)
		map_watch_start(&plugin->maps, &session->mapped);
	skip_watch_start(&plugin->skips);
	plugin->unfiltered = perf_options_filter_nothing();
	session_preload(session);
	progress_init(&plugin->progress, options->quiet);
	host_at_exit(at_perf_exit, plugin);
	return NULL;
}

int start(void **data, void *ctx)
{
	struct plugin *plugin = memory_calloc(1, sizeof(*plugin));

	start_called = true;
	plugin->status_pipe = -1;
	memory_hook_add(&plugin->hook, report_lack_of_memory, plugin);
	memory_catch_libdw();
	host_hold_interrupt();

	int status = message_error(plugin_init(plugin, ctx));

	if (status) {
		host_release_interrupt();
		return plugin_end(plugin, status);
	}
	*data = plugin;
	return 0;
}

/* perf exits with 0 after it refuses a --pid, for one. */
static int at_exit_without_start(int perf_status, void *data __unused)
{
	if (perf_status)
		return 0;
	return message_error(error_failure(
		"perf ended before it started the plugin, so nothing was written; its reason is above"));
}

int stop(void *data, void *ctx __unused)
{
	struct plugin *plugin = data;

	/* perf goes on to check and close its stdout. */
	if (plugin)
		stream_tap_stop(&plugin->maps.tap);
	if (!start_called && !perf_options_show_only_header())
		host_at_exit(at_exit_without_start, NULL);
	return 0;
}

/* We exit, because after a filter returns an error perf blames the record, which is sound. */
static void stop_perf_on(struct plugin *plugin, struct error *err)
{
	if (likely(!err))
		return;
	plugin->error = err;
	exit(STATUS_FAILURE);
}

/* The collector knows an event by this pointer, and perf's own lasts only for one call. */
static void note_event(struct plugin *plugin, const char *name, const struct perf_event_attr *attr)
{
	if (plugin->event && !strcmp(plugin->event, name))
		return;
	/* A stream's description of its events is complete only once its first sample has come. */
	if (!plugin->event)
		plugin->spe_interval = recording_spe_interval(&plugin->session.recording);
	plugin->event = string_pool_add(&plugin->event_names, name);
	plugin->is_spe_branch = event_is_spe_branches(
		&(struct event){ .name = name, .type = attr->type, .config = attr->config });
}

static u64 parts_of(const struct plugin *plugin, const struct perf_dlfilter_sample *sample)
{
	return (sample->brstack || (plugin->is_spe_branch && sample->addr) ?
			PERF_SAMPLE_BRANCH_STACK :
			0) |
	       (sample->raw_callchain ? PERF_SAMPLE_CALLCHAIN : 0);
}

/* Without --itrace=l, perf gives SPE's branch no stack. The sample itself has all of it. */
static void add_spe_branch(struct plugin *plugin, const struct perf_dlfilter_sample *sample)
{
	plugin->spe_branch = (struct perf_branch_entry){
		.from = sample->ip,
		.to = sample->addr,
		.mispred = !!(sample->flags & FLAG_BRANCH_MISS),
	};
	plugin->sample.branches = &plugin->spe_branch;
	plugin->sample.branch_count = 1;
}

static struct mapping mapping_of(const struct perf_dlfilter_al *location)
{
	if (!location || !location->dso)
		return (struct mapping){};
	return (struct mapping){
		.path = location->dso,
		.build_id = location->buildid,
		.build_id_size = location->buildid_size,
		.in_kernel = location->is_kernel_ip,
		.offset = location->addr,
		.symbol = location->sym,
		.symbol_offset = location->symoff,
	};
}

static void correct(struct plugin *plugin, u64 address, struct mapping *mapping)
{
	moved_text_restore(&plugin->moved, plugin->process, address, mapping);
	memfd_code_place(&plugin->memfds, plugin->process, address, mapping);
}

static void resolve(void *data, u64 address, struct mapping *mapping)
{
	struct plugin *plugin = data;
	struct perf_dlfilter_al location;

	location.size = sizeof(location);
	*mapping = mapping_of(perf_dlfilter_fns.resolve_address(plugin->ctx, address, &location) ?
				      NULL :
				      &location);
	correct(plugin, address, mapping);
}

static const char *resolve_ip(void *data, struct mapping *mapping)
{
	struct plugin *plugin = data;
	const struct perf_dlfilter_al *ip = perf_dlfilter_fns.resolve_ip(plugin->ctx);

	*mapping = mapping_of(ip);
	correct(plugin, plugin->sample.ip, mapping);
	return ip && ip->comm ? ip->comm : "[unknown]";
}

/* Such a sample has a mode, but no record whose `misc` would repeat that. */
static bool is_from_trace(const struct perf_dlfilter_sample *sample)
{
	return sample->cpumode && !sample->misc;
}

/* Only the kernel's mark counts, as most drivers accept :pp and ignore it. */
static bool is_exact(const struct perf_dlfilter_sample *sample)
{
	return sample->misc & PERF_RECORD_MISC_EXACT_IP || is_from_trace(sample);
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	struct plugin *plugin = data;
	struct sample *ours = &plugin->sample;

	ours->ip = sample->ip;
	ours->period = sample->period;
	/* With --itrace=b alone, perf 7 gives the period 0. */
	if (unlikely(plugin->spe_interval) && is_from_trace(sample))
		ours->period = saturating_multiply(sample->period ?: 1, plugin->spe_interval);
	ours->branches = sample->brstack;
	ours->branch_count = sample->brstack ? sample->brstack_nr : 0;
	if (unlikely(plugin->is_spe_branch) && !ours->branch_count && sample->addr)
		add_spe_branch(plugin, sample);
	ours->chain = (const u64 *)sample->raw_callchain;
	ours->chain_length = sample->raw_callchain ? sample->raw_callchain_nr : 0;
	ours->user = (struct user_state){};
	ours->exact = is_exact(sample);
	ours->in_kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL;
	ours->payload = sample->raw_data;
	ours->payload_size = sample->raw_size;
	map_watch_describe(&plugin->maps, sample->pid, sample->tid, sample->cpumode, ours);
	ours->resolve = resolve;
	ours->resolve_ip = resolve_ip;
	ours->context = plugin;
	ours->thread = sample->tid;
	plugin->ctx = ctx;
	plugin->process = sample->pid;

	if (unlikely(plugin->session.commands.unseen.count))
		command_check_see(&plugin->session.commands,
				  resolve_ip(plugin, &(struct mapping){}));
	mapped_files_date(&plugin->session.mapped, sample->time);
	user_state_find(ours, perf_dlfilter_fns.attr(ctx), sample->misc);
	stop_perf_on(plugin, collector_add(&plugin->session.collector, ours));
	return CONSUMED;
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	struct plugin *plugin = data;
	const struct perf_event_attr *attr = perf_dlfilter_fns.attr(ctx);
	bool wanted = false;

	if (++plugin->samples % SAMPLES_BETWEEN_POLLS == 0) {
		progress_update(&plugin->progress, plugin->samples);
		if (plugin->session.has_file && host_interrupted())
			stop_perf_on(plugin, &error_interrupted);
		stop_perf_on(plugin, skip_watch_check(&plugin->skips));
		session_preload_objects(&plugin->session);
	}
	note_event(plugin, sample->event ?: "unknown", attr);
	stop_perf_on(plugin, collector_see(&plugin->session.collector, plugin->event, attr,
					   parts_of(plugin, sample), &wanted));
	if (!wanted)
		return CONSUMED;
	/* On the way to filter_event(), perf looks up every IP. In other modes it drops samples. */
	if (!plugin->unfiltered || (sample->cpumode != PERF_RECORD_MISC_USER &&
				    sample->cpumode != PERF_RECORD_MISC_KERNEL))
		return 0;
	return filter_event(data, sample, ctx);
}

const char *filter_description(const char **long_description)
{
	*long_description =
		"Writes profiles for compilers and for people instead of printing samples.\n"
		"Give each option with --dlarg; '--dlarg --help-all' lists them.";
	return "Turn samples into profiles";
}
