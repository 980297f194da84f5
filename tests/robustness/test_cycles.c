/* Making and destroying everything, again and again, and making as much as the driver allows. */
#include <dirent.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig.h"

#define WARM_UP_CYCLES 20u
#define CYCLES_PER_CONTEXT 10u
#define HEAP_SLACK_BYTES 256 /* with malloc's cache of free blocks turned off: see meson.build */
#define RESIDENT_SLACK_KIB 512
#define EVENT_LIMIT 4095u

struct usage {
	int64_t descriptors, mappings, addresses_kib, resident_kib, heap_bytes;
};

static int64_t count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int64_t count = 0;

	CHECK(directory);
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static int64_t count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int64_t count = 0;

	CHECK(maps);
	for (int next; (next = getc(maps)) != EOF;)
		count += next == '\n';
	fclose(maps);
	return count;
}

static struct usage measure(void)
{
	struct usage usage = { .descriptors = count_descriptors(), .mappings = count_mappings() };
	FILE *pages = fopen("/proc/self/statm", "r");
	struct mallinfo2 heap;
	char line[128], *rest;

	CHECK(pages && fgets(line, sizeof(line), pages));
	fclose(pages);
	usage.addresses_kib = strtoll(line, &rest, 10) * getpagesize() / 1024;
	usage.resident_kib = strtoll(rest, NULL, 10) * getpagesize() / 1024;
	heap = mallinfo2();
	usage.heap_bytes = (int64_t)(heap.uordblks + heap.hblkhd);
	return usage;
}

static void cycle_work(const struct rig *rig, struct kq_queue *queue, struct counter *counter)
{
	const struct add_args args = { counter->addr, 0 };
	struct kq_module *module;
	struct kq_kernel *kernel;
	struct kq_launch *launch;
	struct kq_signal *signal;

	OK(rig_load(rig, &module));
	OK(kq_module_find_kernel(module, "add_with_scratch", &kernel));
	OK(kq_launch_create(kernel, ARGS(args), &launch));
	OK(kq_signal_create(rig->device, NULL, &signal));
	OK(kq_queue_submit(queue, launch, NULL));
	OK(kq_queue_barrier(queue, KQ_OPTS(kq_barrier_opts, .fire = signal), NULL));
	OK(kq_queue_drain(queue, PATIENCE_NS));
	CHECK_EQ(counter->actual->count, 1);
	OK(kq_signal_destroy(signal) ?: kq_launch_destroy(launch) ?: kq_module_destroy(module));
}

static void cycle_addons(const struct rig *rig, struct kq_queue *queue)
{
	struct kq_checkpoint *checkpoint;
	struct kq_profile *profile;
	struct kq_probe *probe;
	struct kq_queue *engine;

	OK(kq_profile_start(NULL, &profile));
	OK(rig_queue(rig, KQ_QUEUE_SDMA | KQ_QUEUE_SLEEP, &engine));
	OK(kq_checkpoint_save(rig->device, KQ_OPTS(kq_checkpoint_opts, .memory = KQ_MEM_VRAM),
			      engine, PATIENCE_NS, &checkpoint));
	OK(kq_probe_create(rig->device, NULL, &probe));
	OK(kq_probe_start(probe, &queue, 1) ?: kq_probe_stop(probe));
	OK(kq_probe_wait(probe, PATIENCE_NS));
	OK(kq_probe_destroy(probe) ?: kq_checkpoint_destroy(checkpoint));
	OK(kq_queue_destroy(engine) ?: kq_profile_destroy(profile));
}

static void cycle(const struct rig *rig)
{
	struct kq_queue *queue;
	struct counter counter;

	OK(rig_queue(rig, KQ_QUEUE_SLEEP, &queue) ?: counter_create(rig, &counter));
	cycle_work(rig, queue, &counter);
	cycle_addons(rig, queue);
	OK(kq_queue_destroy(queue) ?: kq_buffer_destroy(counter.buffer));
}

/* One device stays open throughout, so that closing it cannot hide a leak; others come and go. */
static void run_cycles(const struct rig *lasting, uint64_t count)
{
	for (uint64_t i = 1; i <= count; i++) {
		struct kq_queue *abandoned;
		struct rig brief;

		cycle(lasting);
		if (i % CYCLES_PER_CONTEXT)
			continue;
		OK(rig_open(&brief, 0) ?: rig_queue(&brief, 0, &abandoned));
		OK(kq_close(brief.context));
	}
}

static void check_flat(struct usage before, struct usage after)
{
	CHECK_EQ(after.descriptors, before.descriptors);
#ifndef __SANITIZE_ADDRESS__ /* it keeps freed memory, and looks for leaks itself */
	CHECK_EQ(after.mappings, before.mappings);
	CHECK(after.addresses_kib - before.addresses_kib < RESIDENT_SLACK_KIB);
	CHECK(after.resident_kib - before.resident_kib < RESIDENT_SLACK_KIB);
	CHECK(after.heap_bytes - before.heap_bytes < HEAP_SLACK_BYTES);
#endif
}

static void cycles_leave_memory_descriptors_and_mappings_flat(void)
{
	uint64_t count = sized(100, 10000);
	struct usage before, after;
	struct rig rig;

	OK(rig_open(&rig, 0));
	figure("%" PRIu64 " cycles", count); /* before measuring: stdout allocates its buffer */
	run_cycles(&rig, WARM_UP_CYCLES);
	before = measure();
	run_cycles(&rig, count);
	after = measure();
	figure("growth: %" PRId64 " descriptors, %" PRId64 " mappings, %" PRId64
	       " KiB of addresses, %" PRId64 " KiB resident, %" PRId64 " bytes of heap",
	       after.descriptors - before.descriptors, after.mappings - before.mappings,
	       after.addresses_kib - before.addresses_kib, after.resident_kib - before.resident_kib,
	       after.heap_bytes - before.heap_bytes);
	check_flat(before, after);
	OK(kq_close(rig.context));
}

/* The driver's own limit, which must be met while libkq's memory still lasts. */
static void check_every_queue(uint32_t device, uint32_t limit)
{
	struct kq_queue *queues[256], *extra = NULL;
	struct counter counter;
	char number[16];
	struct rig rig;

	OK(rig_open(&rig, device) ?: counter_create(&rig, &counter));
	for (uint32_t i = 0; i < limit; i++)
		OK(rig_queue(&rig, KQ_QUEUE_SLEEP, &queues[i]));
	CHECK_EQ(rig_queue(&rig, 0, &extra), -ENOSPC);
	snprintf(number, sizeof(number), "%u queues", limit);
	CHECK_CONTAINS(kq_last_error(), number);
	CHECK(!extra);
	OK(kq_queue_destroy(queues[limit / 2]) ?: rig_queue(&rig, 0, &queues[limit / 2]));
	for (uint32_t i = 0; i < limit; i++) {
		OK(counter_add(&counter, queues[i], rig.add, i, NULL));
		OK(kq_queue_drain(queues[i], PATIENCE_NS));
	}
	CHECK(counter_is_right(&counter));
	OK(kq_close(rig.context));
}

static void every_queue_up_to_the_limit_runs(void)
{
	check_every_queue(0, 127);
	check_every_queue(1, 255);
}

static void copy_engines_and_signals_run_out_clearly(void)
{
	struct kq_signal *signal;
	struct kq_queue *queue;
	struct rig rig;

	OK(rig_open(&rig, 0));
	for (uint32_t i = 0; i < rig.info.sdma_queues; i++)
		OK(rig_queue(&rig, KQ_QUEUE_SDMA, &queue));
	CHECK_EQ(rig_queue(&rig, KQ_QUEUE_SDMA, &queue), -ENOMEM);
	CHECK_CONTAINS(kq_last_error(), "SDMA queues; use fewer");
	for (uint32_t i = rig.info.sdma_queues; i < EVENT_LIMIT; i++)
		OK(kq_signal_create(rig.device, NULL, &signal));
	CHECK_EQ(kq_signal_create(rig.device, NULL, &signal), -ENOSPC);
	CHECK_EQ(rig_queue(&rig, 0, &queue), -ENOSPC);
	CHECK_CONTAINS(kq_last_error(), "4095 queues and signals");
	OK(kq_close(rig.context));
}

/* Were the memory for their arguments to grow in equal steps, each launch would cost more to make
 * and to destroy than the one before. */
static void launches_take_few_mappings_and_keep_their_arguments(void)
{
	enum { LAUNCHES = 50000, SAMPLE_STEP = 997, MAPPING_LIMIT = 30 };
	static struct kq_launch *launches[LAUNCHES];
	struct kq_queue *queue;
	struct counter counter;
	int64_t mappings;
	struct rig rig;

	OK(rig_open(&rig, 0) ?: rig_queue(&rig, 0, &queue) ?: counter_create(&rig, &counter));
	mappings = count_mappings();
	for (uint64_t step = 1; step <= 2; step++) /* the second round makes half of them anew */
		for (uint64_t i = 0; i < LAUNCHES; i += step) {
			const struct add_args args = { counter.addr, i };

			OK(kq_launch_destroy(launches[i]));
			OK(kq_launch_create(rig.add, ARGS(args), &launches[i]));
		}
	CHECK(count_mappings() - mappings < MAPPING_LIMIT);
	for (uint64_t i = 0; i < LAUNCHES; i += SAMPLE_STEP) {
		OK(kq_queue_submit(queue, launches[i], NULL));
		counter.expected = tally_add(counter.expected, i);
	}
	OK(kq_queue_drain(queue, PATIENCE_NS));
	CHECK(counter_is_right(&counter));
	OK(kq_close(rig.context));
}

CHECK_MAIN(CASE(cycles_leave_memory_descriptors_and_mappings_flat),
	   CASE(every_queue_up_to_the_limit_runs), CASE(copy_engines_and_signals_run_out_clearly),
	   CASE(launches_take_few_mappings_and_keep_their_arguments))
