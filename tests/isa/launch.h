/*
 * What run_on_gpu and run_on_cpu share. Each reads lines of "KERNEL GRID_X Y Z GROUP_X Y Z BYTES"
 * from stdin, runs KERNEL(input, output) with a zeroed output of BYTES, and writes that to stdout.
 */
#ifndef TESTS_ISA_LAUNCH_H
#define TESTS_ISA_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct launch {
	char kernel[64];
	uint32_t grid[3], group[3], output_bytes;
};

static inline bool read_launch(struct launch *launch)
{
	uint32_t *grid = launch->grid, *group = launch->group;

	return scanf("%63s %u %u %u %u %u %u %u", launch->kernel, &grid[0], &grid[1], &grid[2],
		     &group[0], &group[1], &group[2], &launch->output_bytes) == 8;
}

/* Steps a group's index through the grid; false after the last. */
static inline bool next_group(const struct launch *launch, uint32_t index[3])
{
	for (unsigned i = 0; i < 3; i++) {
		if (++index[i] * launch->group[i] < launch->grid[i])
			return true;
		index[i] = 0;
	}
	return false;
}

#endif
