/* Built twice, with different values of MARK, so that stale code shows. */
#include "selftest.h"

kernel void mark(global uint *out)
{
	out[0] = MARK;
}

/* Not inlined, so that the pointer is a flat one and goes through an aperture. */
__attribute__((noinline)) static uint load_flat(const volatile uint *word)
{
	return *word;
}

/* Each work-item reads its neighbour's word of LDS. */
kernel void lds(global uint *out)
{
	local uint words[SELFTEST_ITEMS];
	uint item = __builtin_amdgcn_workitem_id_x();

	words[item] = selftest_word(item);
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
	__builtin_amdgcn_s_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
	out[item ^ 1] = load_flat(&words[item ^ 1]);
}

kernel void scratch(global uint *out)
{
	volatile uint words[SELFTEST_ITEMS];
	uint item = __builtin_amdgcn_workitem_id_x();

	/* Work-items that shared their scratch memory would overwrite each other's word. */
	for (uint i = 0; i < SELFTEST_ITEMS; i++)
		words[i] = i == item ? selftest_word(item) : 0;
	out[item] = load_flat(&words[item]);
}
