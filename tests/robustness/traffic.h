/* A seeded mix of dispatches, submits and batches through one small ring. */
#ifndef ROBUSTNESS_TRAFFIC_H
#define ROBUSTNESS_TRAFFIC_H

#include "rig.h"

#define TRAFFIC_LAUNCHES 7u

struct traffic {
	const struct rig *rig;
	struct kq_queue *queue;
	struct counter counter;
	struct kq_launch *launches[TRAFFIC_LAUNCHES]; /* each adds its index */
	uint64_t random, ticket;
};

int traffic_create(struct traffic *traffic, const struct rig *rig, uint32_t flags, uint64_t seed);
/* Sends exactly that many dispatches, and waits for them. */
int traffic_send(struct traffic *traffic, uint64_t dispatches);

#endif
