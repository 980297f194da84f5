/* The machine as a whole: building it, and giving its GPUs their time. */
#include "machine.h"

#include <stdlib.h>

#define FIRST_MMAP_OFFSET (UINT64_C(1) << 32) /* as in DRM */

void machine_start(struct machine *machine, struct config *config)
{
	*machine = (struct machine){
		.config = config,
		.nodes = allocate(config->node_count, sizeof(struct node)),
		.next_offset = FIRST_MMAP_OFFSET,
	};
	for (; machine->node_count < config->node_count; machine->node_count++)
		node_start(&machine->nodes[machine->node_count], machine, machine->node_count);
}

void machine_stop(struct machine *machine)
{
	while (!LIST_EMPTY(&machine->processes))
		process_release(LIST_FIRST(&machine->processes));
	for (uint32_t i = 0; i < machine->node_count; i++)
		node_stop(&machine->nodes[i]);
	ids_clear(&machine->pasids);
	free(machine->nodes);
}

struct node *machine_node(const struct machine *machine, uint64_t gpu_id)
{
	for (uint32_t i = 0; i < machine->node_count; i++)
		if (machine->nodes[i].gpu_id == gpu_id)
			return &machine->nodes[i];
	return NULL;
}

static bool poll_queue(const struct queue *queue)
{
	uint64_t *doorbell = (uint64_t *)queue->binding->doorbells.view + queue->mqd.doorbell_id;

	if (__atomic_load_n(doorbell, __ATOMIC_RELAXED) == DOORBELL_QUIET)
		return false;
	gpu_queue_doorbell(queue->hardware,
			   __atomic_exchange_n(doorbell, DOORBELL_QUIET, __ATOMIC_ACQUIRE));
	return true;
}

enum doorbells machine_poll(struct machine *machine)
{
	bool any = false, rang = false;
	struct process *process;
	struct queue *queue;

	LIST_FOREACH(process, &machine->processes, in_machine) {
		LIST_FOREACH(queue, &process->queues, in_process) {
			any |= queue->mapped;
			rang |= poll_queue(queue);
		}
	}
	return rang ? DOORBELLS_RANG : any ? DOORBELLS_QUIET : NO_DOORBELLS;
}

uint64_t machine_run(struct machine *machine, uint64_t now_ns)
{
	uint64_t next_ns = NEVER;

	for (struct process *each = LIST_FIRST(&machine->processes), *next; each; each = next) {
		next = LIST_NEXT(each, in_machine);
		next_ns = smaller(next_ns, process_run_timers(each, now_ns));
	}
	for (struct node *node = machine->nodes; node < machine->nodes + machine->node_count;
	     node++) {
		if (node->users)
			next_ns = smaller(next_ns, gpu_step(node->gpu, now_ns));
		if (node->needs_remap) {
			scheduler_remap(node);
			next_ns = now_ns;
		}
	}
	return next_ns;
}
