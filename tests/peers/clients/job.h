/* The job that each client does through its own library, so that they can be compared. */
#ifndef TESTS_PEERS_JOB_H
#define TESTS_PEERS_JOB_H

#include <err.h>
#include <stddef.h>
#include <stdint.h>

enum { JOB_ITEMS = 1000, JOB_RING_PACKETS = 1024 };

/* Both the inputs and the results: one buffer, in host memory and in VRAM. */
struct job_data {
	uint32_t a[JOB_ITEMS], b[JOB_ITEMS];
	uint32_t sums[JOB_ITEMS], private_sums[JOB_ITEMS];
	uint32_t items_counted;
};

struct job_step {
	const char *kernel;
	uint32_t grid_items[3], group_items[3];
	uint32_t lds_bytes;
	size_t result_offset;
};

struct job_args {
	uint64_t a, b, result;
};

/* The last step needs hidden arguments, which ROCr leaves to its caller. */
enum { JOB_STEPS = 3, JOB_PLAIN_STEPS = 2 };
extern const struct job_step job_steps[JOB_STEPS];

/* Reads the code object that the program's one argument names. */
const void *job_read_code(int argc, char **argv, size_t *bytes);
void job_fill(struct job_data *data);
struct job_args job_args(const struct job_step *step, uint64_t data_address);
/* Prints the results for the test to check. */
void job_print(const struct job_data *data);

/* Ends the program unless the call returns 0. */
#define MUST(call) job_must((int)(call), #call)

static inline void job_must(int status, const char *call)
{
	if (status)
		errx(1, "%s gave %d (%#x)", call, status, status);
}

#endif
