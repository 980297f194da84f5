/* Profiles one region of a program: a prepared dispatch, submitted alone and then in a batch. */
#include "example.h"

#define BATCH 16

static void print_profile(struct kq_profile *profile)
{
	struct kq_profile_info info = { .size = sizeof(info) };
	struct kq_profile_total total = { .size = sizeof(total) };

	TRY(kq_profile_get_info(profile, &info));
	printf("%" PRIu64 " operations\n", info.operations);
	for (uint32_t i = 0; !kq_profile_get_total(profile, i, &total); i++)
		printf("%s: %" PRIu64 " runs, %" PRIu64 " ns running, %" PRIu64 " ns queued\n",
		       total.name, total.count, total.busy_ns, total.queued_ns);
}

int main(void)
{
	struct example gpu = example_open();
	struct kq_launch *launch, *batch[BATCH];
	struct kq_profile *profile;
	struct kq_buffer *counter;
	uint32_t calls;

	TRY(kq_launch_create(example_kernel(&gpu, "count_call"), NULL, &launch));
	for (unsigned i = 0; i < BATCH; i++)
		batch[i] = launch;
	TRY(kq_queue_prepare(gpu.queue, launch, TIMEOUT_NS)); /* keeps set-up out of the region */

	TRY(kq_profile_start(NULL, &profile));
	TRY(kq_queue_submit(gpu.queue, launch, NULL));
	TRY(kq_queue_submit_batch(gpu.queue, batch, BATCH, NULL));
	TRY(kq_queue_drain(gpu.queue, TIMEOUT_NS));
	TRY(kq_profile_stop(profile));
	print_profile(profile);
	TRY(kq_profile_destroy(profile));

	TRY(kq_module_find_global(gpu.module, "calls", &counter));
	TRY(kq_buffer_read(counter, 0, &calls, sizeof(calls), NULL, 0));
	printf("the kernel counted %u calls\n", calls);
	TRY(kq_launch_destroy(launch));
	TRY(kq_close(gpu.context));
	return 0;
}
