/* No dispatch is lost, repeated or taken for finished too soon. */
#include <inttypes.h>
#include <string.h>

#include "traffic.h"

static void a_small_ring_loses_and_repeats_nothing(void)
{
	uint64_t dispatches = sized(50000, 10000000);
	struct traffic traffic;
	struct rig rig;

	OK(rig_open(&rig, 0));
	OK(traffic_create(&traffic, &rig, KQ_QUEUE_SLEEP, 1));
	OK(traffic_send(&traffic, dispatches));
	CHECK_EQ(traffic.counter.actual->count, dispatches);
	CHECK_EQ(traffic.counter.actual->hash, traffic.counter.expected.hash);
	figure("%" PRIu64 " dispatches through %u slots", dispatches, SMALLEST_RING);
	OK(kq_close(rig.context));
}

static void arguments_that_fill_their_room_exactly_go_round(void)
{
	struct kq_queue *queue;
	struct counter counter;
	struct rig rig;

	OK(rig_open(&rig, 0));
	OK(rig_queue(&rig, KQ_QUEUE_SLEEP, &queue));
	OK(counter_create(&rig, &counter));
	for (unsigned i = 0; i < 32 * SMALLEST_RING; i++) {
		if (i % (SMALLEST_RING / 2) == 0)
			OK(kq_queue_drain(queue, PATIENCE_NS));
		OK(counter_add(&counter, queue, rig.add, i, NULL));
	}
	OK(kq_queue_drain(queue, PATIENCE_NS));
	CHECK(counter_is_right(&counter));
	OK(kq_close(rig.context));
}

/* The second launch ends the first, so the batch can finish only if they do overlap. */
static void an_unordered_batch_ends_with_its_slowest_launch(void)
{
	struct counter gate, opener;
	struct kq_launch *batch[3];
	struct kq_queue *queue;
	struct add_args args;
	uint64_t ticket;
	struct rig rig;

	OK(rig_open(&rig, 0));
	OK(rig_queue(&rig, KQ_QUEUE_SLEEP, &queue));
	OK(counter_create(&rig, &gate) ?: counter_create(&rig, &opener));
	args = (struct add_args){ opener.addr, 1 };
	OK(kq_launch_create(rig.await, ARGS(gate.addr, .flags = KQ_DISPATCH_UNORDERED), &batch[0]));
	OK(kq_launch_create(rig.await, ARGS(opener.addr, .flags = KQ_DISPATCH_UNORDERED),
			    &batch[1]));
	OK(kq_launch_create(rig.add, ARGS(args, .flags = KQ_DISPATCH_UNORDERED), &batch[2]));

	OK(kq_queue_submit_batch(queue, &batch[1], 2, &ticket));
	OK(kq_queue_wait(queue, ticket, PATIENCE_NS));

	OK(kq_queue_submit_batch(queue, batch, 3, &ticket));
	CHECK_EQ(kq_queue_wait(queue, ticket, 3 * BRIEFLY_NS), -ETIMEDOUT);
	CHECK_EQ(kq_launch_destroy(batch[0]), -EBUSY);
	gate.actual->hash = 1;
	OK(kq_queue_wait(queue, ticket, PATIENCE_NS));
	CHECK_EQ(opener.actual->count, 2);
	OK(kq_close(rig.context));
}

static void check_endless_kernel(const struct rig *rig, uint32_t flags)
{
	struct kq_queue_info info = { .size = sizeof(info) };
	struct kq_queue *queue;
	struct counter gate;
	char indices[64];

	OK(rig_queue(rig, flags, &queue) ?: counter_create(rig, &gate));
	OK(kq_queue_prepare(queue, NULL, PATIENCE_NS));
	OK(kq_queue_dispatch(queue, rig->await, ARGS(gate.addr), NULL));
	OK(counter_add(&gate, queue, rig->add, 1, NULL));
	while (info.read_index + 1 != info.write_index) { /* until the first has started */
		CHECK_EQ(kq_queue_drain(queue, NS_PER_MS), -ETIMEDOUT);
		OK(kq_queue_get_info(queue, &info));
	}
	CHECK_EQ(kq_queue_drain(queue, BRIEFLY_NS), -ETIMEDOUT);
	snprintf(indices, sizeof(indices), "read index %" PRIu64 ", write index %" PRIu64,
		 info.read_index, info.write_index);
	CHECK_CONTAINS(kq_last_error(), indices);
	CHECK_EQ(kq_module_destroy(rig->module), -EBUSY);
	OK(kq_queue_destroy(queue));
	CHECK_EQ(gate.actual->count, 0);
}

static void a_kernel_that_never_ends_times_out_and_can_be_abandoned(void)
{
	struct traffic traffic;
	struct rig rig;

	OK(rig_open(&rig, 0));
	check_endless_kernel(&rig, 0);
	check_endless_kernel(&rig, KQ_QUEUE_SPIN);
	check_endless_kernel(&rig, KQ_QUEUE_SLEEP);
	OK(traffic_create(&traffic, &rig, 0, 2) ?: traffic_send(&traffic, SMALLEST_RING));
	CHECK(counter_is_right(&traffic.counter));
	OK(kq_close(rig.context));
}

CHECK_MAIN(CASE(an_unordered_batch_ends_with_its_slowest_launch),
	   CASE(a_kernel_that_never_ends_times_out_and_can_be_abandoned),
	   CASE(arguments_that_fill_their_room_exactly_go_round),
	   CASE(a_small_ring_loses_and_repeats_nothing))
