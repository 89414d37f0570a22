// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/address/raw_profile.h>

void raw_profile_from_ips(struct raw_profile *raw, const struct profiled_binary *profiled,
			  u64 weight, struct account *account)
{
	u64 external = 0;
	struct code *code = binary_code_or_bytes(profiled->binary);

	vector_for_each(hit, &profiled->own->hits) {
		u64 address = profiled_address(profiled, hit->ip);

		if (!code_at(code, address))
			external += hit->samples;
		else
			raw_table_add(
				&raw->ranges, address, address,
				saturating_multiply(object_counts_hit_weight(profiled->own, hit),
						    weight));
	}
	account_drop(account, profiled->own->hits_elsewhere, "in other objects");
	account_drop(account, external, "in the PLT, or not at the start of an instruction");
	raw_profile_seal(raw);
	raw_profile_rescale(raw, profiled->own);
}
