/* What a client of libhsakmt must build by hand: memory, a queue and a signal. */
#ifndef TESTS_PEERS_THUNK_SETUP_H
#define TESTS_PEERS_THUNK_SETUP_H

#include <hsakmt.h>

#include "job.h"

enum { GPU_NODE = 1, PAGE_BYTES = 4096, PACKET_WORDS = 8, TIMEOUT_MS = 60000 };
enum { HEADER_INVALID = 1, HEADER_DISPATCH = 0x1502, HEADER_BARRIER_AND = 0x1503 };
/* 64-bit words of amd_queue_t, of amd_signal_t and of a packet. */
enum { WRITE_INDEX = 7, READ_INDEX = 16, READ_INDEX_OFFSET = 17 };
enum { KIND, VALUE, MAILBOX, EVENT_ID };
enum { KERNEL_OBJECT = 4, COMPLETION_SIGNAL = 7 };

struct queue {
	HSAuint64 *ring, *descriptor;
	HsaQueueResource resource;
};

static inline void start_thunk(void)
{
	HsaSystemProperties system;

	MUST(hsaKmtOpenKFD());
	MUST(hsaKmtAcquireSystemProperties(&system));
}

static inline HSAuint64 *shared_memory(size_t bytes)
{
	HsaMemFlags flags = { .ui32 = { .HostAccess = 1, .ExecuteAccess = 1, .NonPaged = 1 } };
	void *memory;

	MUST(hsaKmtAllocMemory(0, bytes, flags, &memory));
	MUST(hsaKmtMapMemoryToGPU(memory, bytes, NULL));
	return memory;
}

static inline struct queue new_queue(void)
{
	const size_t ring_bytes = sizeof(HSAuint64) * PACKET_WORDS * JOB_RING_PACKETS;
	struct queue queue = { .ring = shared_memory(ring_bytes),
			       .descriptor = shared_memory(PAGE_BYTES) };

	for (size_t i = 0; i < JOB_RING_PACKETS; i++)
		queue.ring[i * PACKET_WORDS] = HEADER_INVALID;
	queue.descriptor[READ_INDEX_OFFSET] = READ_INDEX * sizeof(HSAuint64);
	queue.resource.Queue_read_ptr_aql = &queue.descriptor[READ_INDEX];
	queue.resource.Queue_write_ptr_aql = &queue.descriptor[WRITE_INDEX];
	MUST(hsaKmtCreateQueue(GPU_NODE, HSA_QUEUE_COMPUTE_AQL, 100, HSA_QUEUE_PRIORITY_NORMAL,
			       queue.ring, ring_bytes, NULL, &queue.resource));
	return queue;
}

#endif
