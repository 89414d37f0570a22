// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/view/flame_layout.h>

/* A frame on the path from the root. */
struct open_frame {
	u64 next;	    /* where its next callee starts */
	u32 function, host; /* the second is not inlined */
};

static u64 least_weight(const struct flame_layout *layout, size_t most_frames)
{
	size_t by_bits[65] = {}, kept = 0;
	u64 least = 1;

	vector_for_each(frame, &layout->tree) {
		by_bits[frame->weight ? 64 - __builtin_clzll(frame->weight) : 0]++;
		kept += frame->weight > 0;
	}
	for (int bits = 1;
	     kept > most_frames && 2.0 * (double)least <= LEAST_VISIBLE * (double)layout->total;
	     bits++) {
		kept -= by_bits[bits];
		least *= 2;
	}
	return least;
}

static void count(flame_function_table *functions, const struct tree_frame *frame,
		  const struct open_frame *open)
{
	struct flame_function *function = &functions->items[open->function];

	accumulate(&functions->items[open->host].self, frame->self_weight);
	accumulate(&function->own, frame->self_weight);
	if (!function->open++)
		accumulate(&function->total, frame->weight);
}

void flame_layout_fill(struct flame_layout *layout, size_t most_frames,
		       flame_function_table *functions)
{
	VECTOR(struct open_frame) path __vector = {};

	layout->total = layout->tree.items[0].weight;
	layout->least = least_weight(layout, most_frames);
	table_for_each(function, functions)
		*function = (struct flame_function){ function->key, .number = function->number };
	vector_for_each(frame, &layout->tree) {
		const struct flame_function *function = table_get(functions, &frame->identity);

		while (path.count > frame->depth)
			functions->items[path.items[--path.count].function].open--;

		struct open_frame *caller = path.count ? vector_last(&path) : NULL;
		u32 index = function - functions->items;
		struct open_frame open = { caller ? caller->next : 0, index,
					   caller && frame->identity.style == STYLE_INLINED ?
						   caller->host :
						   index };

		if (caller)
			accumulate(&caller->next, frame->weight);
		count(functions, frame, &open);
		if (frame->weight >= layout->least)
			vector_push(&layout->frames,
				    (struct kept_frame){ frame, open.next, index });
		else
			layout->left_out += frame->weight > 0;
		vector_push(&path, open);
	}
}

void flame_layout_deinit(struct flame_layout *layout)
{
	vector_deinit(&layout->tree);
	vector_deinit(&layout->frames);
}
