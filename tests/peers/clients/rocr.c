/* The job through ROCr. */
#include "job.h"
#include "rocr_setup.h"

/* The copy waits for a gate, so that its queue has to poll. */
static void copy(void *to, const struct side *to_side, const void *from,
		 const struct side *from_side)
{
	hsa_signal_t gate = new_signal(), signal = new_signal();

	MUST(hsa_amd_memory_async_copy(to, to_side->agent, from, from_side->agent,
				       sizeof(struct job_data), 1, &gate, signal));
	hsa_signal_store_screlease(gate, 0);
	finish(signal);
	finish(gate);
}

static void run_step(hsa_queue_t *queue, hsa_executable_t executable, const struct job_step *step,
		     void *data)
{
	uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
	hsa_kernel_dispatch_packet_t *packet =
		(hsa_kernel_dispatch_packet_t *)queue->base_address + index;
	struct job_args *args = allocate(&cpu, 1024);
	hsa_signal_t signal = new_signal();

	*args = job_args(step, (uintptr_t)data);
	*packet = (hsa_kernel_dispatch_packet_t){
		.header = HSA_PACKET_TYPE_INVALID,
		.setup = 1,
		.workgroup_size_x = step->group_items[0],
		.workgroup_size_y = 1,
		.workgroup_size_z = 1,
		.grid_size_x = step->grid_items[0],
		.grid_size_y = 1,
		.grid_size_z = 1,
		.kernarg_address = args,
		.completion_signal = signal,
	};
	name_kernel(packet, executable, step->kernel);
	__atomic_store_n(&packet->header, DISPATCH_HEADER, __ATOMIC_RELEASE);
	hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
	finish(signal);
}

int main(int argc, char **argv)
{
	size_t code_bytes;
	const void *code = job_read_code(argc, argv, &code_bytes);

	start_rocr();
	hsa_queue_t *queue = new_queue();

	MUST(hsa_amd_profiling_set_profiler_enabled(queue, 1));
	MUST(hsa_amd_profiling_async_copy_enable(true));
	hsa_executable_t executable = load(code, code_bytes);
	struct job_data *host = allocate(&cpu, sizeof(*host)),
			*vram = allocate(&gpu, sizeof(*vram));

	job_fill(host);
	copy(vram, &gpu, host, &cpu);
	for (size_t i = 0; i < JOB_PLAIN_STEPS; i++)
		run_step(queue, executable, &job_steps[i], vram);
	copy(host, &cpu, vram, &gpu);
	job_print(host);
	MUST(hsa_queue_destroy(queue));
	MUST(hsa_shut_down());
	return 0;
}
