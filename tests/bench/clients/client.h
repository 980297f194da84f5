/* What the benchmark asks of a library. main.c does the counting. */
#ifndef TESTS_BENCH_CLIENT_H
#define TESTS_BENCH_CLIENT_H

#include <stdbool.h>

#include "job.h"

enum { QUEUES = 4, BATCH = 64, GROUP_ITEMS = 64, LAP_PACKETS = 15 * BATCH };

/* A way to send LAP_PACKETS dispatches to the first queue, whose ring has room for them. */
struct way {
	const char *name;
	void (*send_lap)(void);
	bool never_waits; /* the laps are parted by a sleep, not by client_drain() */
};

/* Ends with a null name. */
extern const struct way client_ways[];

/* Opens the GPU, makes QUEUES queues, loads the code, and submits one dispatch to the first. */
void client_start(const void *code, size_t bytes);
void client_add_queue(void);
/* Waits for all that was submitted. */
void client_drain(void);

#endif
