#include "client.h"
#include "hip_api.h"

static void *stream, *function;

static inline void launch(void)
{
	uint64_t no_naps = 0;
	void *arguments[] = { &no_naps };

	MUST(hipModuleLaunchKernel(function, 1, 1, 1, GROUP_ITEMS, 1, 1, 0, stream, arguments,
				   NULL));
}

/* The runner raises GPU_MAX_HW_QUEUES, so that each stream is a queue. */
void client_add_queue(void)
{
	void *another;

	MUST(hipStreamCreate(&another));
}

void client_start(const void *code, size_t bytes)
{
	void *module;

	(void)bytes;
	hip_open();
	MUST(hipStreamCreate(&stream));
	for (int i = 1; i < QUEUES; i++)
		client_add_queue();
	MUST(hipModuleLoadData(&module, code));
	MUST(hipModuleGetFunction(&function, module, "nap"));
	launch();
}

void client_drain(void)
{
	MUST(hipStreamSynchronize(stream));
}

static void dispatch(void)
{
	for (int i = 0; i < LAP_PACKETS; i++)
		launch();
}

const struct way client_ways[] = { { "dispatch", dispatch }, { 0 } };
