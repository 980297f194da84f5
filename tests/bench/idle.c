/* Prints the share of a core that libkq uses while it waits for a kernel, and with idle queues. */
#include <kq.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "client.h"

/* About a second on kqsim. A real GPU should not be given a wave this long. */
static const uint64_t naps = 250000;

struct moment {
	double cpu_s, wall_s;
};

static double seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct moment now(void)
{
	return (struct moment){ seconds(CLOCK_PROCESS_CPUTIME_ID), seconds(CLOCK_MONOTONIC) };
}

static double percent_since(struct moment start)
{
	struct moment end = now();

	return 100 * (end.cpu_s - start.cpu_s) / (end.wall_s - start.wall_s);
}

int main(int argc, char **argv)
{
	size_t bytes;
	const void *code = job_read_code(argc, argv, &bytes);
	struct kq_context *context;
	struct kq_device *device;
	struct kq_queue *queues[QUEUES];
	struct kq_module *module;
	struct kq_kernel *kernel;

	MUST(kq_open(NULL, &context));
	MUST(kq_device_open(context, 0, NULL, &device));
	for (int i = 0; i < QUEUES; i++)
		MUST(kq_queue_create(device, KQ_PRIORITY_NORMAL, 100, NULL, &queues[i]));
	MUST(kq_module_load(device, code, bytes, NULL, &module));
	MUST(kq_module_find_kernel(module, "nap", &kernel));
	MUST(kq_queue_dispatch(queues[0], kernel,
			       KQ_OPTS(kq_dispatch_opts, .args = &naps, .args_bytes = sizeof(naps)),
			       NULL));
	struct moment start = now();

	MUST(kq_queue_drain(queues[0], KQ_FOREVER));
	double waiting = percent_since(start);

	start = now();
	sleep(1);
	printf("%.3f %.3f\n", waiting, percent_since(start));
	return kq_close(context) != 0;
}
