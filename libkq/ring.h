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

/* Where the next operation goes. Worked out once, since after any store to a packet the compiler
 * would read the queue again. */
struct ring_place {
	uint64_t ticket, slot;
	struct aql_packet *packet;
};

HOT_INLINE struct ring_place ring_next_place(const struct kq_queue *queue)
{
	uint64_t slot = queue->issued & queue->slot_mask;

	return (struct ring_place){ queue->issued + 1, slot, &queue->packets[slot] };
}

/* Arms the signal of a slot, for its packet to name. */
HOT_INLINE uint64_t ring_arm_signal(const struct kq_queue *queue, uint64_t slot)
{
	struct aql_signal *signal = &queue->signals[slot];

	store_relaxed(&signal->value, 1);
	return gpu_addr(signal);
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
HOT_INLINE uint64_t ring_send(struct kq_queue *queue, struct ring_place next, uint32_t header,
			      const void *user)
{
	store_relaxed(&queue->slots[next.slot].user, user);
	next.packet->signal = ring_arm_signal(queue, next.slot);
	ring_publish(queue, next.packet, header, next.ticket);
	return next.ticket;
}

HOT_INLINE uint64_t ring_send_copy(struct kq_queue *queue, const struct aql_packet *packet,
				   const void *user)
{
	struct ring_place next = ring_next_place(queue);

	memcpy(&next.packet->body, &packet->body, sizeof(packet->body));
	return ring_send(queue, next, packet->header, user);
}

#endif
