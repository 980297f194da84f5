/* libhsakmt has no loader and no way to submit, so this is the least that a caller can write. */
#include <sched.h>
#include <string.h>

#include "client.h"
#include "thunk_setup.h"

enum { ENTRY_OFFSET = 2, ENTRY_BYTES = 256, ONE_DIMENSION = 1 << 16, HEADER_BYTES = 4 };
#define S_ENDPGM 0xbf810000u

static struct queue queue;
static HSAuint64 *signal;
/* One group of GROUP_ITEMS x 1 x 1. */
static HSAuint64 prepared[PACKET_WORDS] = { (HSAuint64)(GROUP_ITEMS | 1 << 16) << 32,
					    (HSAuint64)GROUP_ITEMS << 32 | 1, 1ull << 32 | 1 };

static __attribute__((noinline)) void send(void)
{
	HSAuint64 index = __atomic_fetch_add(&queue.descriptor[WRITE_INDEX], 1, __ATOMIC_RELAXED);
	char *packet = (char *)&queue.ring[index % JOB_RING_PACKETS * PACKET_WORDS];

	MUST(index - __atomic_load_n(&queue.descriptor[READ_INDEX], __ATOMIC_RELAXED) >=
	     JOB_RING_PACKETS);
	__atomic_store_n(&signal[VALUE], 1, __ATOMIC_RELAXED);
	memcpy(packet + HEADER_BYTES, (char *)prepared + HEADER_BYTES,
	       sizeof(prepared) - HEADER_BYTES);
	__atomic_store_n((uint32_t *)packet, HEADER_DISPATCH | ONE_DIMENSION, __ATOMIC_RELEASE);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	__atomic_store_n(queue.resource.Queue_DoorBell_aql, index, __ATOMIC_RELAXED);
}

void client_add_queue(void)
{
	new_queue();
}

void client_start(const void *code, size_t bytes)
{
	(void)code, (void)bytes;
	start_thunk();
	queue = new_queue();
	for (int i = 1; i < QUEUES; i++)
		client_add_queue();
	HSAuint64 *kernel = shared_memory(PAGE_BYTES);

	kernel[ENTRY_OFFSET] = ENTRY_BYTES;
	kernel[ENTRY_BYTES / sizeof(*kernel)] = S_ENDPGM;
	signal = kernel + PAGE_BYTES / sizeof(*kernel) - PACKET_WORDS;
	signal[KIND] = 1;
	prepared[KERNEL_OBJECT] = (uintptr_t)kernel;
	prepared[COMPLETION_SIGNAL] = (uintptr_t)signal;
	send();
}

/* The runner knows this name, and does not count it. */
static __attribute__((noinline)) void wait_by_hand(void)
{
	while (__atomic_load_n(&queue.descriptor[READ_INDEX], __ATOMIC_ACQUIRE) <
		       queue.descriptor[WRITE_INDEX] ||
	       __atomic_load_n(&signal[VALUE], __ATOMIC_ACQUIRE) == 1)
		sched_yield();
}

void client_drain(void)
{
	wait_by_hand();
}

static void submit(void)
{
	for (int i = 0; i < LAP_PACKETS; i++)
		send();
}

const struct way client_ways[] = { { "submit", submit }, { 0 } };
