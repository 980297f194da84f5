#include "traffic.h"

#include <sys/param.h>

#define LONGEST_BATCH 16u

int traffic_create(struct traffic *traffic, const struct rig *rig, uint32_t flags, uint64_t seed)
{
	int err;

	*traffic = (struct traffic){ .rig = rig, .random = seed };
	err = rig_queue(rig, flags, &traffic->queue) ?: counter_create(rig, &traffic->counter);
	for (unsigned i = 0; !err && i < TRAFFIC_LAUNCHES; i++) {
		const struct add_args args = { traffic->counter.addr, i };

		err = kq_launch_create(rig->add, ARGS(args), &traffic->launches[i]);
	}
	return err;
}

static int send_wide(struct traffic *traffic, uint64_t value)
{
	const struct add_wide_args args = { .tally = traffic->counter.addr, .value = value };
	int err = kq_queue_dispatch(traffic->queue, traffic->rig->add_wide, ARGS(args),
				    &traffic->ticket);

	if (!err)
		traffic->counter.expected = tally_add(traffic->counter.expected, value);
	return err;
}

static int send_launches(struct traffic *traffic, uint32_t count, uint64_t random)
{
	struct kq_launch *batch[LONGEST_BATCH];
	struct tally expected = traffic->counter.expected;
	int err;

	for (uint32_t i = 0; i < count; i++, random /= TRAFFIC_LAUNCHES) {
		batch[i] = traffic->launches[random % TRAFFIC_LAUNCHES];
		expected = tally_add(expected, random % TRAFFIC_LAUNCHES);
	}
	err = count == 1 ? kq_queue_submit(traffic->queue, batch[0], &traffic->ticket)
			 : kq_queue_submit_batch(traffic->queue, batch, count, &traffic->ticket);
	if (!err)
		traffic->counter.expected = expected;
	return err;
}

static int send_some(struct traffic *traffic, uint64_t most)
{
	uint64_t value = check_random(&traffic->random);

	switch (check_random(&traffic->random) % 8) {
	case 0:
		return send_launches(traffic, MIN(most, 1 + (value >> 48) % LONGEST_BATCH), value);
	case 1:
	case 2:
		return send_launches(traffic, 1, value);
	case 3:
	case 4:
		return send_wide(traffic, value);
	default:
		return counter_add(&traffic->counter, traffic->queue, traffic->rig->add, value,
				   &traffic->ticket);
	}
}

/* Waits for only part of the ring, so that it is refilled while the GPU reads it. */
static int make_room(struct traffic *traffic)
{
	uint64_t left = check_random(&traffic->random) % (SMALLEST_RING / 2);

	return kq_queue_wait(traffic->queue, traffic->ticket - MIN(left, traffic->ticket - 1),
			     PATIENCE_NS);
}

int traffic_send(struct traffic *traffic, uint64_t dispatches)
{
	uint64_t goal = traffic->counter.expected.count + dispatches;
	int err = 0;

	while (!err && traffic->counter.expected.count < goal) {
		err = send_some(traffic, goal - traffic->counter.expected.count);
		if (err == -EAGAIN)
			err = make_room(traffic);
	}
	return err ?: kq_queue_drain(traffic->queue, PATIENCE_NS);
}
