#include "rocr_setup.h"

#include <stdio.h>

#include "job.h"

struct side cpu = { .type = HSA_DEVICE_TYPE_CPU,
		    .pool_flags = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT };
struct side gpu = { .type = HSA_DEVICE_TYPE_GPU,
		    .pool_flags = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED };

static hsa_status_t match_agent(hsa_agent_t agent, void *user)
{
	struct side *side = user;
	hsa_device_type_t type;

	MUST(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
	side->agent = agent;
	return type == side->type ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static hsa_status_t match_pool(hsa_amd_memory_pool_t pool, void *user)
{
	struct side *side = user;
	uint32_t flags = 0;

	MUST(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
	side->pool = pool;
	return flags & side->pool_flags ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static void find(struct side *side)
{
	MUST(hsa_iterate_agents(match_agent, side) != HSA_STATUS_INFO_BREAK);
	MUST(hsa_amd_agent_iterate_memory_pools(side->agent, match_pool, side) !=
	     HSA_STATUS_INFO_BREAK);
}

void *allocate(const struct side *side, size_t bytes)
{
	void *memory;

	MUST(hsa_amd_memory_pool_allocate(side->pool, bytes, 0, &memory));
	MUST(hsa_amd_agents_allow_access(1, &gpu.agent, NULL, memory));
	return memory;
}

hsa_executable_t load(const void *code, size_t bytes)
{
	hsa_code_object_reader_t reader;
	hsa_executable_t executable;

	MUST(hsa_code_object_reader_create_from_memory(code, bytes, &reader));
	MUST(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
				       NULL, &executable));
	MUST(hsa_executable_load_agent_code_object(executable, gpu.agent, reader, NULL, NULL));
	MUST(hsa_executable_freeze(executable, NULL));
	return executable;
}

hsa_signal_t new_signal(void)
{
	hsa_signal_t signal;

	MUST(hsa_signal_create(1, 0, NULL, &signal));
	return signal;
}

void finish(hsa_signal_t signal)
{
	while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
					 HSA_WAIT_STATE_BLOCKED))
		continue;
	MUST(hsa_signal_destroy(signal));
}

void name_kernel(hsa_kernel_dispatch_packet_t *packet, hsa_executable_t executable,
		 const char *kernel)
{
	hsa_executable_symbol_t symbol;
	char name[64];

	snprintf(name, sizeof(name), "%s.kd", kernel);
	MUST(hsa_executable_get_symbol_by_name(executable, name, &gpu.agent, &symbol));
	MUST(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
					    &packet->kernel_object));
	MUST(hsa_executable_symbol_get_info(symbol,
					    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
					    &packet->private_segment_size));
}

void start_rocr(void)
{
	MUST(hsa_init());
	find(&cpu);
	find(&gpu);
}

hsa_queue_t *new_queue(void)
{
	hsa_queue_t *queue;

	MUST(hsa_queue_create(gpu.agent, JOB_RING_PACKETS, HSA_QUEUE_TYPE_MULTI, NULL, NULL,
			      UINT32_MAX, UINT32_MAX, &queue));
	return queue;
}
