/* A queue and a runlist as the words that the hardware would be given. */
#ifndef KQSIM_DESCRIPTORS_H
#define KQSIM_DESCRIPTORS_H

#include "machine.h"

#define HQD_WORDS 56
#define MQD_WORDS 512
#define SDMA_MQD_WORDS 128
#define MAX_PACKET_WORDS 21

/* The registers of the HQD that holds the queue, on one XCC. */
void fill_hqd(const struct queue *queue, uint32_t xcc, uint32_t words[static HQD_WORDS]);
/* The same for the scheduler's own queue. */
void fill_scheduler_hqd(uint32_t xcc, uint32_t words[static HQD_WORDS]);
/* These return the number of words, which the caller has zeroed. */
uint32_t fill_mqd_words(const struct queue *queue, uint32_t xcc, uint32_t words[static MQD_WORDS]);
uint32_t fill_map_process(const struct binding *binding, uint32_t words[static MAX_PACKET_WORDS]);
uint32_t fill_map_queues(const struct queue *queue, uint32_t words[static MAX_PACKET_WORDS]);
uint32_t fill_run_list(const struct node *node, uint32_t length,
		       uint32_t words[static MAX_PACKET_WORDS]);

#endif
