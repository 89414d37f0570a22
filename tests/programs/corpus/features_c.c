// SPDX-License-Identifier: GPL-2.0-only
#include "features.h"

float cells[SIZE];
int size = SIZE;

void across_files(float step)
{
	for (int i = 0; i < size; i++)
		cells[i] += step * 3; /* hot */
}

#ifdef __clang__
void nested_function(float step)
{
	across_files(step);
}
#else
void nested_function(float step)
{
	APART void inner(int count)
	{
		for (int i = 0; i < count; i++)
			cells[i] += step * 5; /* hot: nested */
	}

	inner(size);
}
#endif

static APART void namesake(float step)
{
	int count = size;

	if (count < 0)
		return;

	for (int i = 0; i < count; i++)
		cells[i] += step * 7; /* hot: namesake */
}

void namesake_in_c(float step)
{
	namesake(step);
}
