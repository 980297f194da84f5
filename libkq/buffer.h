#ifndef KQI_BUFFER_H
#define KQI_BUFFER_H

#include "device.h"

#define KQI_NAME_BYTES 64

struct kq_buffer {
	struct kqi_object object;
	char *address;
	uint64_t bytes;
	uint32_t pins; /* checkpoints that refer to it */
	bool cpu_visible, named;
	bool internal;		  /* libkq's own or a module's, so not among the caller's buffers */
	struct kqi_memory memory; /* empty if a module lends it */
	char name[KQI_NAME_BYTES];
};

int kqi_buffer_create_internal(struct kq_device *device, uint64_t bytes, uint32_t memory,
			       const char *name, struct kq_buffer **buffer);
int kqi_buffer_check_unused(const struct kq_buffer *buffer, const char *action);
int kqi_buffer_check_range(const struct kq_buffer *buffer, uint64_t offset, uint64_t bytes,
			   const char *action);
/* Names the buffer that holds `address`, or ends less than `slack` bytes before it. Returns how
 * far `address` lies from its start, or -1. */
int64_t kqi_buffer_name_at(struct kq_device *device, uint64_t address, uint64_t slack,
			   char name[KQI_NAME_BYTES], uint64_t *bytes);

#endif
