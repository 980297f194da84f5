/* The GPU's own built-ins, each beside what the ISA manuals say it gives. */
#include "portable.h"

#ifdef __AMDGCN__
#define EITHER(on_gpu, on_cpu) (on_gpu)
#else
#define EITHER(on_gpu, on_cpu) (on_cpu)
#endif

/* All of these stay within 32 lanes, so that the size of a wave does not matter. */
#define VALUE_OF(item) ((u32)in[(GROUP * GROUP_ITEMS + (item)) * INPUT_WORDS])
#define LANE __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0))
#define DPP(control, banks, zero)                                                                  \
	(u32) __builtin_amdgcn_update_dpp(7, mine, control, 15, banks, zero)

KERNEL(shuffles)
{
	u32 item = ITEM, mine = VALUE_OF(item), column = item % 16, row = item - column;

	out += ROW * OUTPUT_WORDS;
	PUT(EITHER((u32)__builtin_amdgcn_ds_bpermute(4 * (LANE ^ 21), mine), VALUE_OF(item ^ 21)));
	PUT(EITHER((u32)__builtin_amdgcn_ds_permute(4 * (LANE / 16 * 16 + (column + 1) % 16), mine),
		   VALUE_OF(row + (column + 15) % 16)));
	PUT(EITHER((u32)__builtin_amdgcn_ds_swizzle(mine, 0x1f | 9 << 10), VALUE_OF(item ^ 9)));
	PUT(EITHER((u32)__builtin_amdgcn_ds_swizzle(mine, 0x801b), VALUE_OF(item ^ 3)));
	PUT(EITHER(DPP(0xb1, 15, 0), VALUE_OF(item ^ 1)));
	PUT(EITHER(DPP(0x103, 15, 0), column < 13 ? VALUE_OF(item + 3) : 7));
	PUT(EITHER(DPP(0x112, 15, 1), column >= 2 ? VALUE_OF(item - 2) : 0) + mine);
	PUT(EITHER(DPP(0x125, 15, 0), VALUE_OF(row + (column + 11) % 16)));
	PUT(EITHER(DPP(0x140, 6, 0), column >= 4 && column < 12 ? VALUE_OF(row + 15 - column) : 7));
	PUT(EITHER(DPP(0x141, 15, 0), VALUE_OF(item ^ 7)));
}

KERNEL(votes)
{
	u32 ballot = 0, first = ITEM / 32 * 32;

	for (u32 i = 0; i < 32; i++)
		ballot |= (VALUE_OF(first + i) & 1) << i;
	out += ROW * OUTPUT_WORDS;
	PUT(EITHER((u32)(__builtin_amdgcn_uicmp(VALUE_OF(ITEM) & 1, 0, 33) >> (LANE & 32)),
		   ballot));
	if (ITEM >= 67)
		PUT(EITHER((u32)__builtin_amdgcn_readfirstlane(VALUE_OF(ITEM)), VALUE_OF(67)));
	if (ITEM < 32)
		PUT(EITHER((u32)__builtin_amdgcn_readlane(VALUE_OF(ITEM), GROUP), VALUE_OF(GROUP)));
}

/* These count up to a limit and down from it, and then wrap. */
KERNEL(wrapping_atomics)
{
	u32 limit = VALUE_OF(ITEM) % 5;

	out += ROW * OUTPUT_WORDS;
	for (u32 i = 0; i < 7; i++) {
#ifdef __AMDGCN__
		__builtin_amdgcn_atomic_inc32((GLOBAL u32 *)out, limit, __ATOMIC_RELAXED, "agent");
		__builtin_amdgcn_atomic_dec32((GLOBAL u32 *)&out[1], limit, __ATOMIC_RELAXED,
					      "agent");
#else
		out[0] = (out[0] + 1) % (limit + 1), out[1] = (out[1] + limit) % (limit + 1);
#endif
	}
}

#if !defined(__AMDGCN__) || __has_builtin(__builtin_amdgcn_raw_buffer_load_b32)
/* Reads past a buffer's end give 0, and writes there are dropped. */
KERNEL(buffer_bounds)
{
	enum { WORDS = 200, RAW_32_BIT = 0x31027000 };
	GLOBAL u32 *words = (GLOBAL u32 *)out;

#ifdef __AMDGCN__
	__amdgpu_buffer_rsrc_t from =
		__builtin_amdgcn_make_buffer_rsrc((void *)in, 0, 4 * WORDS, RAW_32_BIT);
	__amdgpu_buffer_rsrc_t to =
		__builtin_amdgcn_make_buffer_rsrc(words, 0, 5 * WORDS, RAW_32_BIT);

	__builtin_amdgcn_raw_buffer_store_b32(
		__builtin_amdgcn_raw_buffer_load_b32(from, 4 * ROW, 0, 0) + 1, to, 4 * ROW, 0, 0);
#else
	if (4 * ROW < 5 * WORDS)
		words[ROW] = (ROW < WORDS ? ((u32 *)in)[ROW] : 0) + 1;
#endif
}
#endif
