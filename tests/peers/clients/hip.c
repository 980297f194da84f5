/* The job through HIP, in a process that holds 16 streams. */
#include "hip_api.h"
#include "job.h"

enum { STREAMS = 16 };

static void run_step(void *stream, void *module, const struct job_step *step, void *data)
{
	const uint32_t *grid = step->grid_items, *group = step->group_items;
	struct job_args args = job_args(step, (uintptr_t)data);
	void *function, *arguments[] = { &args.a, &args.b, &args.result };

	MUST(hipModuleGetFunction(&function, module, step->kernel));
	MUST(hipExtModuleLaunchKernel(function, grid[0], grid[1], grid[2], group[0], group[1],
				      group[2], step->lds_bytes, stream, arguments, NULL, NULL,
				      NULL, 0));
	MUST(hipStreamSynchronize(stream));
}

int main(int argc, char **argv)
{
	static struct job_data host;
	size_t code_bytes;
	const void *code = job_read_code(argc, argv, &code_bytes);
	void *streams[STREAMS], *module, *vram;

	hip_open();
	for (size_t i = 0; i < STREAMS; i++)
		MUST(hipStreamCreate(&streams[i]));
	MUST(hipModuleLoadData(&module, code));
	MUST(hipMalloc(&vram, sizeof(host)));
	job_fill(&host);
	MUST(hipMemcpy(vram, &host, sizeof(host), HIP_HOST_TO_DEVICE));
	for (size_t i = 0; i < JOB_STEPS; i++)
		run_step(streams[i], module, &job_steps[i], vram);
	MUST(hipMemcpy(&host, vram, sizeof(host), HIP_DEVICE_TO_HOST));
	job_print(&host);
	return 0;
}
