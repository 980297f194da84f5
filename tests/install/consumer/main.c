/* A user's program, which is both C and C++: it sends a barrier through a queue. */
#include <kq.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
	struct kq_context *context = NULL;
	struct kq_device *device;
	struct kq_queue *queue;
	struct kq_queue_info info;
	int failed;

	memset(&info, 0, sizeof(info));
	info.size = sizeof(info);
	failed = kq_open(NULL, &context) || kq_device_open(context, 0, NULL, &device) ||
		 kq_queue_create(device, 9, 100, NULL, &queue) ||
		 kq_queue_barrier(queue, NULL, NULL) || kq_queue_drain(queue, KQ_FOREVER) ||
		 kq_queue_get_info(queue, &info);
	if (failed)
		fprintf(stderr, "%s\n", kq_last_error());
	else
		printf("queue %u, priority %u\n", info.queue_id, info.priority);
	kq_close(context);
	return failed;
}
