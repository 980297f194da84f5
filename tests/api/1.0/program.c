/* program CHECKPOINT: written against this release, and never changed again. */
#include <stdio.h>

#include "kq.h"

#define TIMEOUT_NS 60000000000

const void *example_kernels(const char *target, size_t *bytes);

static int double_each(struct kq_device *device, struct kq_queue *queue, struct kq_buffer *values)
{
	struct kq_device_info info = { .size = sizeof(info) };
	uint64_t address = kq_buffer_gpu_addr(values);
	struct kq_module *module;
	struct kq_kernel *kernel;
	const void *image;
	size_t bytes = 0;

	if (kq_device_get_info(device, &info))
		return 1;
	image = example_kernels(info.target, &bytes);
	return kq_module_load(device, image, bytes, NULL, &module) ||
	       kq_module_find_kernel(module, "double_each", &kernel) ||
	       kq_queue_dispatch(queue, kernel,
				 KQ_OPTS(kq_dispatch_opts, .grid_items = { 2 }, .args = &address,
					 .args_bytes = sizeof(address)),
				 NULL);
}

int main(int argc, char **argv)
{
	struct kq_context *context = NULL;
	struct kq_checkpoint *checkpoint;
	struct kq_buffer *host, *vram;
	struct kq_device *device;
	struct kq_queue *queue;
	uint32_t found[6];

	if (argc != 2 || kq_open(NULL, &context) || kq_device_open(context, 0, NULL, &device) ||
	    kq_queue_create(device, 3, 100, KQ_OPTS(kq_queue_opts, .ring_packets = 64), &queue) ||
	    kq_buffer_create(device, 16, KQ_MEM_HOST, KQ_OPTS(kq_buffer_opts, .name = "host"),
			     &host) ||
	    kq_buffer_create(device, 8, KQ_MEM_VRAM, NULL, &vram) ||
	    kq_checkpoint_open(device, KQ_OPTS(kq_checkpoint_opts, .path = argv[1]), &checkpoint) ||
	    kq_checkpoint_restore(checkpoint, 0, queue, TIMEOUT_NS) ||
	    double_each(device, queue, vram) || kq_buffer_read(host, 0, found, 16, NULL, 0) ||
	    kq_buffer_read(vram, 0, found + 4, 8, queue, TIMEOUT_NS)) {
		fprintf(stderr, "%s\n", kq_last_error());
		return 1;
	}
	printf("host: %u %u %u %u\n", found[0], found[1], found[2], found[3]);
	printf("vram, doubled: %u %u\n", found[4], found[5]);
	return kq_close(context) != 0;
}
