/* What the selftest's kernels and their host agree on. */
#ifndef KQLAB_KERNELS_SELFTEST_H
#define KQLAB_KERNELS_SELFTEST_H

#define SELFTEST_ITEMS 64u

static inline unsigned selftest_word(unsigned item)
{
	return (item + 1) * 0x9e3779b9u;
}

#endif
