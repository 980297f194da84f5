/* What the test kernels write. Both the GPU's code and the host's include it. */
#ifndef TESTS_GPU_RECORDS_H
#define TESTS_GPU_RECORDS_H

enum { TICK_NS = 10, GAP_TICKS = 20000, LOG_INTERVALS = 62, PRIVATE_WORDS = 32 };

/* A stretch of time in which a wave ran in one place. */
struct interval {
	unsigned long first, last;
	unsigned queue_register, cu_register, xcc_register;
	unsigned visits;
};

struct log {
	unsigned long count;
	struct interval intervals[LOG_INTERVALS];
};

#endif
