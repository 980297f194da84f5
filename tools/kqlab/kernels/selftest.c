/* Built twice, with different values of MARK, so that stale code shows. */
#include "selftest.h"

#define KERNEL __attribute__((amdgpu_kernel, visibility("default")))
#define IN_LDS __attribute__((address_space(3), loader_uninitialized))
#ifndef MARK
#define MARK 1
#endif

KERNEL void mark(unsigned *out)
{
	out[0] = MARK;
}

/* Not inlined, so that the pointer is a flat one and goes through an aperture. */
__attribute__((noinline)) static unsigned load_flat(const volatile unsigned *word)
{
	return *word;
}

/* Each work-item reads its neighbour's word of LDS. */
KERNEL void lds(unsigned *out)
{
	static IN_LDS unsigned words[SELFTEST_ITEMS];
	unsigned item = __builtin_amdgcn_workitem_id_x();

	words[item] = selftest_word(item);
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
	__builtin_amdgcn_s_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
	out[item ^ 1] = load_flat((unsigned *)&words[item ^ 1]);
}

KERNEL void scratch(unsigned *out)
{
	volatile unsigned words[SELFTEST_ITEMS];
	unsigned item = __builtin_amdgcn_workitem_id_x();

	/* Work-items that shared their scratch memory would overwrite each other's word. */
	for (unsigned i = 0; i < SELFTEST_ITEMS; i++)
		words[i] = i == item ? selftest_word(item) : 0;
	out[item] = load_flat(&words[item]);
}
