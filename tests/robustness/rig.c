#include "rig.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t sized(uint64_t quick, uint64_t full)
{
	return getenv("KQ_FULL") ? full : quick;
}

void figure(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("# ", stdout);
	vprintf(format, args);
	putchar('\n');
	va_end(args);
}

int rig_load(const struct rig *rig, struct kq_module **module)
{
	size_t bytes = 0;
	const void *image = test_kernels(rig->info.target, &bytes);

	return kq_module_load(rig->device, image, bytes, NULL, module);
}

int rig_open(struct rig *rig, uint32_t device)
{
	int err;

	*rig = (struct rig){ .info.size = sizeof(rig->info) };
	err = kq_open(NULL, &rig->context);
	err = err ?: kq_device_open(rig->context, device, NULL, &rig->device);
	err = err ?: kq_device_get_info(rig->device, &rig->info);
	err = err ?: rig_load(rig, &rig->module);
	err = err ?: kq_module_find_kernel(rig->module, "add", &rig->add);
	err = err ?: kq_module_find_kernel(rig->module, "add_wide", &rig->add_wide);
	err = err ?: kq_module_find_kernel(rig->module, "add_with_scratch", &rig->add_with_scratch);
	return err ?: kq_module_find_kernel(rig->module, "await", &rig->await);
}

int rig_queue(const struct rig *rig, uint32_t flags, struct kq_queue **queue)
{
	return kq_queue_create(
		rig->device, KQ_PRIORITY_NORMAL, 100,
		KQ_OPTS(kq_queue_opts, .flags = flags, .ring_packets = SMALLEST_RING), queue);
}

int counter_create(const struct rig *rig, struct counter *counter)
{
	void *pointer = NULL;
	int err;

	*counter = (struct counter){ 0 };
	err = kq_buffer_create(rig->device, sizeof(struct tally), KQ_MEM_HOST, NULL,
			       &counter->buffer);
	err = err ?: kq_buffer_get_cpu_pointer(counter->buffer, &pointer);
	counter->actual = pointer;
	counter->addr = err ? 0 : kq_buffer_gpu_addr(counter->buffer);
	return err;
}

int counter_add(struct counter *counter, struct kq_queue *queue, struct kq_kernel *kernel,
		uint64_t value, uint64_t *ticket)
{
	const struct add_args args = { counter->addr, value };
	int err = kq_queue_dispatch(queue, kernel, ARGS(args), ticket);

	if (!err)
		counter->expected = tally_add(counter->expected, value);
	return err;
}

bool counter_is_right(const struct counter *counter)
{
	return counter->actual->count == counter->expected.count &&
	       counter->actual->hash == counter->expected.hash;
}
