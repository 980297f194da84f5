/* The copy engine uploads, a kernel computes, and the copy engine downloads. Signals keep the three
 * in order, so the host waits only once. */
#include "example.h"

#define COUNT 4096
#define BYTES (COUNT * sizeof(uint32_t))

static void enqueue(const struct example *gpu, struct kq_queue *copier, struct kq_buffer *host,
		    struct kq_signal *go, struct kq_signal *done)
{
	struct kq_buffer *vram = example_buffer(gpu, "vram", BYTES, KQ_MEM_VRAM);
	uint64_t address = kq_buffer_gpu_addr(vram);
	struct kq_signal *uploaded, *computed;

	TRY(kq_signal_create(gpu->device, NULL, &uploaded));
	TRY(kq_signal_create(gpu->device, NULL, &computed));

	TRY(kq_queue_barrier(copier, KQ_OPTS(kq_barrier_opts, .after = go), NULL));
	TRY(kq_queue_copy(copier, vram, 0, host, 0, BYTES, NULL));
	TRY(kq_queue_barrier(copier, KQ_OPTS(kq_barrier_opts, .fire = uploaded), NULL));

	TRY(kq_queue_barrier(gpu->queue, KQ_OPTS(kq_barrier_opts, .after = uploaded), NULL));
	TRY(kq_queue_dispatch(gpu->queue, example_kernel(gpu, "double_each"),
			      KQ_OPTS(kq_dispatch_opts, .grid_items = { COUNT },
				      .group_items = { 256 }, .args = &address,
				      .args_bytes = sizeof(address)),
			      NULL));
	TRY(kq_queue_barrier(gpu->queue, KQ_OPTS(kq_barrier_opts, .fire = computed), NULL));

	TRY(kq_queue_barrier(copier, KQ_OPTS(kq_barrier_opts, .after = computed), NULL));
	TRY(kq_queue_copy(copier, host, 0, vram, 0, BYTES, NULL));
	TRY(kq_queue_barrier(copier, KQ_OPTS(kq_barrier_opts, .fire = done), NULL));
}

int main(void)
{
	struct example gpu = example_open();
	struct kq_buffer *host = example_buffer(&gpu, "host", BYTES, KQ_MEM_HOST);
	struct kq_signal *go, *done;
	struct kq_queue *copier;
	uint32_t *values;

	TRY(kq_queue_create(gpu.device, KQ_PRIORITY_NORMAL, 100,
			    KQ_OPTS(kq_queue_opts, .flags = KQ_QUEUE_SDMA), &copier));
	TRY(kq_signal_create(gpu.device, NULL, &go));
	TRY(kq_signal_create(gpu.device, NULL, &done));
	TRY(kq_buffer_get_cpu_pointer(host, (void **)&values));
	for (uint32_t round = 1; round <= 2; round++) {
		enqueue(&gpu, copier, host, go, done);
		values[COUNT - 1] = 21 * round; /* nothing reads it before `go` */
		TRY(kq_signal_fire(go));
		TRY(kq_signal_wait(done, TIMEOUT_NS));
		printf("twice %u is %u\n", 21 * round, values[COUNT - 1]);
		TRY(kq_signal_reset(go));
		TRY(kq_signal_reset(done));
	}
	TRY(kq_signal_destroy(go));
	TRY(kq_close(gpu.context));
	return 0;
}
