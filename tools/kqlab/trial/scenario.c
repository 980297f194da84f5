#include "scenario.h"

#include <stdlib.h>

const char *const action_names[] = {
	[ACTION_CREATE] = "create",	    [ACTION_DESTROY] = "destroy",
	[ACTION_MASK] = "cu_mask",	    [ACTION_PRIORITY] = "priority",
	[ACTION_PERCENTAGE] = "percentage", NULL
};

struct queue_plan scenario_plain_queue(uint32_t process)
{
	return (struct queue_plan){ .process = process,
				    .priority = KQ_PRIORITY_NORMAL,
				    .percentage = 100 };
}

/* Room for one more, doubling whenever the count reaches a power of two. */
static void *grow(void *array, uint32_t count, size_t size)
{
	return count & (count - 1) ? array : xreallocarray(array, count ? 2 * count : 1, size);
}

void scenario_add_queue(struct scenario *scenario, struct queue_plan queue, struct load load)
{
	scenario->queues = grow(scenario->queues, scenario->queue_count, sizeof(queue));
	scenario->loads = grow(scenario->loads, scenario->queue_count, sizeof(load));
	scenario->queues[scenario->queue_count] = queue;
	scenario->loads[scenario->queue_count++] = load;
}

void scenario_add_event(struct scenario *scenario, struct event event)
{
	scenario->events = grow(scenario->events, scenario->event_count, sizeof(event));
	scenario->events[scenario->event_count++] = event;
}

void scenario_free(struct scenario *scenario)
{
	for (uint32_t i = 0; i < scenario->kernel_count; i++) {
		user_kernel_free(scenario->kernels[i]);
		free(scenario->kernels[i]);
	}
	free((void *)scenario->kernels);
	free(scenario->queues);
	free(scenario->loads);
	free(scenario->events);
	json_object_put(scenario->source);
	*scenario = (struct scenario){ 0 };
}
