/*
 * Under callgrind, each dump holds one piece of work. With BENCH_STARTUP_ONLY set, the program
 * prints its peak memory after the first dispatch and ends there, with no teardown.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include "client.h"

enum { COUNTED_LAPS = 4, WARM_LAPS = 2, PAUSE_US = 50000 };

/* Not getrusage(), whose peak is inherited from the program that ran before exec. */
static void print_peak_memory(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	if (!status)
		err(1, "/proc/self/status");
	while (fgets(line, sizeof(line), status))
		fputs(line, stdout);
	fflush(stdout);
	fclose(status);
}

static void count_way(const struct way *way)
{
	for (int lap = -WARM_LAPS; lap < COUNTED_LAPS; lap++) {
		CALLGRIND_ZERO_STATS;
		way->send_lap();
		if (lap >= 0)
			CALLGRIND_DUMP_STATS_AT(way->name);
		if (way->never_waits)
			usleep(PAUSE_US);
		else
			client_drain();
	}
	client_drain();
}

int main(int argc, char **argv)
{
	size_t bytes;
	const void *code = job_read_code(argc, argv, &bytes);

	client_start(code, bytes);
	client_drain();
	CALLGRIND_DUMP_STATS_AT("startup");
	if (getenv("BENCH_STARTUP_ONLY")) {
		print_peak_memory();
		_exit(0);
	}
	client_add_queue();
	CALLGRIND_DUMP_STATS_AT("queue_create");
	for (const struct way *way = client_ways; way->name; way++)
		count_way(way);
	_exit(0);
}
