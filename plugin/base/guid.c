// SPDX-License-Identifier: GPL-2.0-only
#include <md5.h>

#include <profgen/base/cursor.h>
#include <profgen/base/guid.h>

u64 guid_of(const char *name)
{
	u8 digest[MD5_DIGEST_LENGTH];
	struct cursor cursor = cursor_over(digest, sizeof(digest));
	MD5_CTX state;

	MD5Init(&state);
	MD5Update(&state, (const u8 *)name, strlen(name));
	MD5Final(digest, &state);
	return cursor_integer(&cursor, sizeof(u64));
}
