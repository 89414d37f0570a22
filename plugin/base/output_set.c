// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/output_set.h>

static struct error *claim(struct output_set *set, struct output_claim wanted)
{
	struct output_claim *row = table_get(&set->claims, &wanted.key);

	row->output = row->output ?: wanted.output;
	/* Two hard links to one file are replaced apart. */
	if (row->output == wanted.output ||
	    (!wanted.key.target && row->output->target && wanted.output->target))
		return NULL;
	return error_usage("two profiles would go to the same output, %s; give each its own -o",
			   wanted.output->name);
}

struct error *output_set_add(struct output_set *set, const struct output *output)
{
	const struct stat *status = &output->status;
	struct error *err;

	if (output->target) {
		const char *target = string_pool_add(&set->targets, output->target);

		if ((err = claim(set, (struct output_claim){ { .target = target }, output })))
			return err;
	}
	/* /dev/null may swallow any number of profiles. */
	if (!output->existed || (output->kind == OUTPUT_SPECIAL && S_ISCHR(status->st_mode)))
		return NULL;
	return claim(set,
		     (struct output_claim){ { status->st_dev, status->st_ino, NULL }, output });
}

struct error *output_set_protect(const struct output_set *set, const struct stat *input,
				 const char *name)
{
	const struct output_claim wanted = { .key = { input->st_dev, input->st_ino, NULL } };
	const struct output_claim *row = table_find(&set->claims, &wanted.key);

	if (!row || row->output->kind != OUTPUT_FILE)
		return NULL;
	return error_usage("the output %s would replace the input %s; give -o another name",
			   row->output->name, name);
}

void output_set_deinit(struct output_set *set)
{
	table_deinit(&set->claims);
	string_pool_deinit(&set->targets);
}
