/* Runs a kernel of your own on data in VRAM, and times it. */
#include "example.h"

#define COUNT 1000 /* so the last work-group is a partial one */

int main(void)
{
	static float a[COUNT], b[COUNT], sum[COUNT];
	struct example gpu = example_open();
	struct kq_buffer *a_buffer = example_buffer(&gpu, "a", sizeof(a), KQ_MEM_VRAM);
	struct kq_buffer *b_buffer = example_buffer(&gpu, "b", sizeof(b), KQ_MEM_VRAM);
	struct kq_buffer *sum_buffer = example_buffer(&gpu, "sum", sizeof(sum), KQ_MEM_HOST);
	const uint64_t args[] = { kq_buffer_gpu_addr(sum_buffer), kq_buffer_gpu_addr(a_buffer),
				  kq_buffer_gpu_addr(b_buffer) };
	struct kq_timing timing = { .size = sizeof(timing) };
	unsigned right = 0;
	uint64_t ticket;

	for (unsigned i = 0; i < COUNT; i++) {
		a[i] = (float)i;
		b[i] = 0.5f * (float)i;
	}
	TRY(kq_buffer_write(a_buffer, 0, a, sizeof(a), gpu.queue, TIMEOUT_NS));
	TRY(kq_buffer_write(b_buffer, 0, b, sizeof(b), gpu.queue, TIMEOUT_NS));
	TRY(kq_queue_dispatch(gpu.queue, example_kernel(&gpu, "vector_add"),
			      KQ_OPTS(kq_dispatch_opts, .grid_items = { COUNT },
				      .group_items = { 64 }, .args = args,
				      .args_bytes = sizeof(args)),
			      &ticket));
	TRY(kq_queue_wait(gpu.queue, ticket, TIMEOUT_NS));
	TRY(kq_queue_get_timing(gpu.queue, ticket, &timing));
	TRY(kq_buffer_read(sum_buffer, 0, sum, sizeof(sum), NULL, 0));
	for (unsigned i = 0; i < COUNT; i++)
		right += sum[i] == a[i] + b[i];
	printf("%u of %u sums are right, in %" PRIu64 " ns\n", right, COUNT,
	       timing.end_ns - timing.start_ns);
	TRY(kq_close(gpu.context));
	return right != COUNT;
}
