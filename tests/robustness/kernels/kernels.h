/* What the test kernels and the host both know. */
#ifndef ROBUSTNESS_KERNELS_H
#define ROBUSTNESS_KERNELS_H

#include <stdint.h>

/* A lost, repeated or reordered dispatch changes the hash. */
struct tally {
	uint64_t hash, count;
};

static inline struct tally tally_add(struct tally tally, uint64_t value)
{
	return (struct tally){ tally.hash * 1000003 + value, tally.count + 1 };
}

struct add_args {
	uint64_t tally, value;
};

/* A size that does not divide a queue's room for arguments. */
struct add_wide_args {
	uint64_t tally, unused[108], value;
};

#endif
