/* A queue's life, and when its packet processor runs. */
#include <stdlib.h>

#include "hardware.h"

static void drop_attention(struct gpu_queue *queue)
{
	if (queue->attention_ns)
		TAILQ_REMOVE(&queue->gpu->attention, queue, attention_link);
	queue->attention_ns = 0;
}

/* What the host does has no simulated time until a step ends: see hw_attend(). */
static void ask_attention(struct gpu_queue *queue, uint64_t delay_ns)
{
	if (!queue->running)
		return;
	drop_attention(queue);
	queue->attention_ns = delay_ns;
	TAILQ_INSERT_TAIL(&queue->gpu->attention, queue, attention_link);
}

void hw_attend(struct gpu *gpu, uint64_t from_ns)
{
	struct gpu_queue *queue;

	TAILQ_FOREACH(queue, &gpu->attention, attention_link)
		hw_timer_arm_by(&gpu->timers, &queue->fetcher, from_ns + queue->attention_ns);
}

void hw_queue_wake(struct gpu_queue *queue, uint64_t delay_ns)
{
	if (queue->running)
		hw_timer_arm_by(&queue->gpu->timers, &queue->fetcher,
				queue->gpu->now_ns + delay_ns);
}

void hw_wake_blocked(struct gpu *gpu)
{
	struct gpu_queue *queue;

	TAILQ_FOREACH(queue, &gpu->attention, attention_link)
		if (queue->attention_ns == HW_POLL_NS)
			hw_queue_wake(queue, HW_PACKET_NS);
}

/* A queue that has just been loaded has missed its doorbell, and asks memory instead. */
static bool poll_write_index(struct gpu_queue *queue)
{
	uint64_t index;

	queue->poll_write_index = false;
	if (!hw_load64(queue->process, queue->mqd.write_index_va, &index))
		return false;
	queue->write_index = hw_max(queue->write_index, index);
	return true;
}

static void fetch(struct hw_timer *timer)
{
	struct gpu_queue *queue = hw_container(timer, struct gpu_queue, fetcher);

	drop_attention(queue);
	if (queue->poll_write_index && !poll_write_index(queue))
		return;
	if (queue->mqd.type == GPU_QUEUE_PM4 || queue->next_index >= queue->write_index)
		return;
	bool aql = queue->mqd.type == GPU_QUEUE_AQL;
	enum hw_outcome outcome = aql ? hw_aql_fetch(queue) : hw_sdma_fetch(queue);

	if (outcome == HW_BLOCKED || queue->inactive)
		ask_attention(queue, HW_POLL_NS);
}

struct gpu_queue *gpu_queue_create(struct gpu_process *process, void *owner)
{
	struct gpu_queue *queue = hw_need(calloc(1, sizeof(*queue)));

	queue->gpu = process->gpu;
	queue->process = process;
	queue->owner = owner;
	queue->fetcher.fire = fetch;
	queue->dead = queue->halted = process->faulted;
	TAILQ_INIT(&queue->dispatches);
	TAILQ_INIT(&queue->groups);
	TAILQ_INSERT_TAIL(&process->queues, queue, process_link);
	return queue;
}

void gpu_queue_destroy(struct gpu_queue *queue)
{
	if (!queue)
		return;
	hw_queue_kill(queue);
	gpu_queue_unmap(queue);
	for (struct hw_dispatch *next, *at = TAILQ_FIRST(&queue->dispatches); at; at = next) {
		next = TAILQ_NEXT(at, link);
		hw_dispatch_destroy(at);
	}
	for (size_t xcc = 0; xcc < GPU_MAX_XCCS; xcc++)
		free(queue->scratch_taken[xcc]);
	TAILQ_REMOVE(&queue->process->queues, queue, process_link);
	free(queue);
}

void hw_queue_resume(struct gpu_queue *queue)
{
	struct gpu *gpu = queue->gpu;
	struct hw_dispatch *dispatch;

	if (queue->running || queue->halted || queue->draining)
		return;
	/* Waves that were on this HQD may have run ahead of now_ns, and must not seem to overlap.
	 */
	uint64_t at_ns = hw_max(gpu->now_ns, gpu->frontier_ns) + HW_SWITCH_NS;

	queue->running = true;
	queue->resumed_ns = at_ns;
	queue->poll_write_index = true;
	hw_timer_arm(&gpu->timers, &queue->fetcher, at_ns);
	TAILQ_FOREACH(dispatch, &queue->dispatches, link)
		hw_launch_enter(dispatch);
}

static void touch_save_area(struct gpu_queue *queue)
{
	const struct gpu_mqd *mqd = &queue->mqd;

	if (mqd->save_area_bytes && hw_object(queue->process, mqd->save_area_va, 1, GPU_WRITE))
		hw_object(queue->process, mqd->save_area_va + mqd->save_area_bytes - 1, 1,
			  GPU_WRITE);
}

void hw_queue_suspend(struct gpu_queue *queue, bool by_force)
{
	struct hw_dispatch *dispatch;

	queue->running = false;
	drop_attention(queue);
	hw_timer_cancel(&queue->gpu->timers, &queue->fetcher);
	TAILQ_FOREACH(dispatch, &queue->dispatches, link)
		hw_launch_leave(dispatch);
	if (TAILQ_EMPTY(&queue->groups) || (queue->gpu->quirks.no_cwsr && !by_force))
		return;
	while (!TAILQ_EMPTY(&queue->groups))
		hw_group_save(TAILQ_FIRST(&queue->groups));
	if (!by_force)
		touch_save_area(queue);
}

void hw_queue_halt(struct gpu_queue *queue)
{
	queue->halted = true;
	hw_queue_suspend(queue, true);
	if (queue->draining)
		hw_scheduler_unload(queue);
}

void hw_queue_kill(struct gpu_queue *queue)
{
	queue->dead = true;
	hw_queue_halt(queue);
	hw_scheduler_unload(queue);
}

void gpu_queue_map(struct gpu_queue *queue, const struct gpu_mqd *mqd, const struct gpu_slot *slot)
{
	gpu_queue_unmap(queue);
	queue->mqd = *mqd;
	queue->mapped = true;
	queue->pinned = slot && !queue->gpu->quirks.hqd_by_queue_id;
	if (slot)
		queue->wanted_slot = *slot;
	if (mqd->type == GPU_QUEUE_SDMA)
		hw_queue_resume(queue);
	else
		hw_scheduler_add(queue);
}

void gpu_queue_unmap(struct gpu_queue *queue)
{
	if (!queue->mapped)
		return;
	queue->mapped = false;
	if (queue->mqd.type == GPU_QUEUE_SDMA)
		hw_queue_suspend(queue, false);
	else
		hw_scheduler_remove(queue);
}

void gpu_queue_doorbell(struct gpu_queue *queue, uint64_t value)
{
	if (!queue->running)
		return;
	/* AQL rings the last packet's index. Several producers may ring out of order. */
	queue->write_index = hw_max(queue->write_index, value + (queue->mqd.type == GPU_QUEUE_AQL));
	ask_attention(queue, HW_DOORBELL_NS);
}

struct gpu_queue_state gpu_queue_state(const struct gpu_queue *queue)
{
	struct gpu_queue_state state = {
		.owner = queue->owner,
		.resident = queue->mqd.type == GPU_QUEUE_SDMA ? queue->mapped : queue->loaded,
		.slot = queue->slot,
		.read_index = queue->next_index,
		.write_index = queue->write_index,
	};
	const struct hw_group *group;

	TAILQ_FOREACH(group, &queue->groups, link)
		state.waves += group->part->dispatch->group_room.waves;
	return state;
}
