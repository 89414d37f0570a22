// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/buffer.h>
#include <profgen/base/cursor.h>

#include "check.h"

static void numbers_round_trip(void)
{
	static const u64 values[] = { 0, 127, 128, 1ULL << 35, UINT64_MAX };
	struct buffer out __buffer = {};

	array_for_each(value, values) {
		buffer_add_uleb(&out, *value);
		buffer_add_integer(&out, *value, 8);
	}

	struct cursor in = cursor_over(out.bytes.items, out.bytes.count);

	array_for_each(value, values)
		CHECK(cursor_uleb(&in) == *value && cursor_integer(&in, 8) == *value);
	CHECK(!in.failed && !cursor_left(&in));
	CHECK(!cursor_byte(&in) && in.failed);
}

static void cursor_stops_at_the_end(void)
{
	struct cursor in = cursor_over("\x7f"
				       "abc",
				       4);

	CHECK(cursor_sleb(&in) == -1);
	CHECK_TEXT(cursor_string(&in), "");
	CHECK(in.failed);
}

static void check_printable(const char *text, const char *expected)
{
	struct buffer out __buffer = {};

	buffer_add_printable(&out, text);
	CHECK_TEXT(buffer_text(&out), expected);
}

int main(void)
{
	numbers_round_trip();
	cursor_stops_at_the_end();
	check_printable("caf\xc3\xa9 <T>", "caf\xc3\xa9 <T>");
	check_printable("a\n\x1b[2J", "a\\x0a\\x1b[2J");
	check_printable("\xff\xc2\x9b\xed\xa0\x80\xe2", "\\xff\\xc2\\x9b\\xed\\xa0\\x80\\xe2");
	return 0;
}
