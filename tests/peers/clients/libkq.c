/* The job through libkq. */
#include <kq.h>

#include "job.h"

#define TIMEOUT_NS 60000000000ull

static void run_step(struct kq_queue *queue, struct kq_module *module, const struct job_step *step,
		     const struct kq_buffer *data)
{
	const uint32_t *grid = step->grid_items, *group = step->group_items;
	struct job_args args = job_args(step, kq_buffer_gpu_addr(data));
	struct kq_kernel *kernel;

	MUST(kq_module_find_kernel(module, step->kernel, &kernel));
	MUST(kq_queue_dispatch(
		queue, kernel,
		KQ_OPTS(kq_dispatch_opts, .grid_items = { grid[0], grid[1], grid[2] },
			.group_items = { group[0], group[1], group[2] }, .args = &args,
			.args_bytes = sizeof(args), .lds_bytes = step->lds_bytes),
		NULL));
	MUST(kq_queue_barrier(queue, NULL, NULL));
	MUST(kq_queue_drain(queue, TIMEOUT_NS));
}

/* The copy waits for a gate, so that its queue has to poll. */
static void copy(struct kq_device *device, struct kq_queue *queue, struct kq_buffer *to,
		 struct kq_buffer *from)
{
	struct kq_signal *gate;

	MUST(kq_signal_create(device, NULL, &gate));
	MUST(kq_queue_barrier(queue, KQ_OPTS(kq_barrier_opts, .after = gate), NULL));
	MUST(kq_queue_copy(queue, to, 0, from, 0, sizeof(struct job_data), NULL));
	MUST(kq_signal_fire(gate));
	MUST(kq_queue_drain(queue, TIMEOUT_NS));
}

int main(int argc, char **argv)
{
	size_t code_bytes;
	const void *code = job_read_code(argc, argv, &code_bytes);
	struct kq_context *context;
	struct kq_device *device;
	struct kq_queue *queue, *copier;
	struct kq_buffer *host, *vram;
	struct kq_module *module;
	void *data;

	MUST(kq_open(NULL, &context));
	MUST(kq_device_open(context, 0, NULL, &device));
	MUST(kq_queue_create(device, KQ_PRIORITY_NORMAL, 100,
			     KQ_OPTS(kq_queue_opts, .ring_packets = JOB_RING_PACKETS), &queue));
	MUST(kq_queue_create(device, KQ_PRIORITY_NORMAL, 100,
			     KQ_OPTS(kq_queue_opts, .flags = KQ_QUEUE_SDMA), &copier));
	MUST(kq_module_load(device, code, code_bytes, NULL, &module));
	MUST(kq_buffer_create(device, sizeof(struct job_data), KQ_MEM_HOST, NULL, &host));
	MUST(kq_buffer_create(device, sizeof(struct job_data), KQ_MEM_VRAM, NULL, &vram));
	MUST(kq_buffer_get_cpu_pointer(host, &data));
	job_fill(data);
	copy(device, copier, vram, host);
	for (size_t i = 0; i < JOB_STEPS; i++)
		run_step(queue, module, &job_steps[i], vram);
	copy(device, copier, host, vram);
	job_print(data);
	MUST(kq_close(context));
	return 0;
}
