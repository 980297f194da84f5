/* Writing to a compute queue's ring, once there is room. These are the hot path. */
#ifndef KQI_RING_H
#define KQI_RING_H

#include <string.h>

#include "barrier.h"
#include "queue.h"

/* False whenever kqi_queue_admit has something to do or to refuse, such as in a forked child. */
HOT_INLINE bool ring_is_ready(const struct kq_queue *queue, uint32_t slots)
{
	return queue->ready_epoch == load_relaxed(&kqi_process->epoch) &&
	       queue->issued + slots <= queue->ticket_limit;
}

/* What taking `bytes` uses up: a block that would straddle the end starts over at the front. */
HOT_INLINE uint32_t ring_args_cost(const struct kq_queue *queue, uint32_t bytes)
{
	uint32_t to_end = queue->arena.bytes - queue->arena.next;

	return bytes <= to_end ? bytes : to_end + bytes;
}

/* Memory for the next packet's arguments. */
HOT_INLINE char *ring_take_args(struct kq_queue *queue, uint32_t bytes)
{
	uint32_t cost = ring_args_cost(queue, bytes);
	uint32_t offset = bytes <= queue->arena.bytes - queue->arena.next ? queue->arena.next : 0;

	queue->arena.next = offset + bytes;
	queue->arena.free_bytes -= cost;
	queue->slots[queue->issued & queue->slot_mask].args_bytes = cost;
	return queue->arena.base + offset;
}

HOT_INLINE struct aql_packet *ring_next_packet(const struct kq_queue *queue)
{
	return &queue->packets[queue->issued & queue->slot_mask];
}

/* Arms the signal of a slot, for its packet to name. */
HOT_INLINE uint64_t ring_arm_signal(const struct kq_queue *queue, uint64_t slot)
{
	store_relaxed(&queue->signals[slot].value, 1);
	return gpu_addr(&queue->signals[slot]);
}

/* Makes the next packet valid, which hands the GPU all up to ticket `last`. The write index goes
 * before the doorbell, since the scheduler polls it for queues that have no HQD. */
HOT_INLINE void ring_publish(struct kq_queue *queue, struct aql_packet *next, uint32_t header,
			     uint64_t last)
{
	barrier_before_header();
	store_release(&next->header, header);
	store_release(&queue->issued, last);
	store_release(&queue->control->write_index, last);
	barrier_before_doorbell();
	store_relaxed(queue->doorbell, last - 1);
}

/* Sends the next packet, whose body is written, with its slot's signal. Returns its ticket. */
HOT_INLINE uint64_t ring_send(struct kq_queue *queue, struct aql_packet *next, uint32_t header,
			      const void *user)
{
	uint64_t ticket = queue->issued + 1, slot = queue->issued & queue->slot_mask;

	store_relaxed(&queue->slots[slot].user, user);
	next->signal = ring_arm_signal(queue, slot);
	ring_publish(queue, next, header, ticket);
	return ticket;
}

HOT_INLINE uint64_t ring_send_copy(struct kq_queue *queue, const struct aql_packet *packet,
				   const void *user)
{
	struct aql_packet *next = ring_next_packet(queue);

	memcpy(&next->body, &packet->body, sizeof(next->body));
	return ring_send(queue, next, packet->header, user);
}

#endif
