#ifndef KQI_CONTEXT_H
#define KQI_CONTEXT_H

#include <sys/queue.h>

#include "process.h"
#include "topology.h"

struct kq_context {
	uint32_t incarnation;
	struct kq_open_opts opts;
	pthread_mutex_t lock; /* for the rest */
	struct kqi_topology topology;
	LIST_HEAD(, kq_device) devices;
};

/* Refuses a NULL or inherited context. */
int kqi_context_check(const struct kq_context *context, const char *action);
void kqi_log(const struct kq_context *context, uint32_t level, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
