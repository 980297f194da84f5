/* libhsakmt, which has no loader: one queue, one barrier packet, and the event that it raises. */
#include <stdio.h>

#include "thunk_setup.h"

int main(void)
{
	HsaEvent *event;

	start_thunk();
	MUST(hsaKmtCreateEvent(&(HsaEventDescriptor){ .EventType = HSA_EVENTTYPE_SIGNAL }, false,
			       false, &event));
	struct queue queue = new_queue();
	HSAuint64 *signal = shared_memory(PAGE_BYTES);

	signal[KIND] = signal[VALUE] = 1;
	signal[MAILBOX] = event->EventData.HWData2;
	signal[EVENT_ID] = event->EventData.HWData3;
	queue.ring[COMPLETION_SIGNAL] = (uintptr_t)signal;
	queue.descriptor[WRITE_INDEX] = 1;
	__atomic_store_n(queue.ring, HEADER_BARRIER_AND, __ATOMIC_RELEASE);
	__atomic_store_n(queue.resource.Queue_DoorBell_aql, 0, __ATOMIC_SEQ_CST);
	MUST(hsaKmtWaitOnEvent(event, TIMEOUT_MS));
	printf("{\"signal\": %llu, \"read_index\": %llu}\n", (unsigned long long)signal[VALUE],
	       (unsigned long long)queue.descriptor[READ_INDEX]);
	MUST(hsaKmtDestroyQueue(queue.resource.QueueId));
	MUST(hsaKmtCloseKFD());
	return 0;
}
