/* What any client of ROCr must do first. Built with Debian's headers, it runs on later releases. */
#ifndef TESTS_PEERS_ROCR_SETUP_H
#define TESTS_PEERS_ROCR_SETUP_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

enum {
	DISPATCH_HEADER = HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER |
			  HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
			  HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE
};

struct side {
	hsa_device_type_t type;
	uint32_t pool_flags;
	hsa_agent_t agent;
	hsa_amd_memory_pool_t pool;
};

extern struct side cpu, gpu;

void start_rocr(void);
hsa_queue_t *new_queue(void);
void *allocate(const struct side *side, size_t bytes);
hsa_executable_t load(const void *code, size_t bytes);
void name_kernel(hsa_kernel_dispatch_packet_t *packet, hsa_executable_t executable,
		 const char *kernel);
/* One that starts at 1; and waiting for it to reach 0, which destroys it. */
hsa_signal_t new_signal(void);
void finish(hsa_signal_t signal);

#endif
