/* Scratch: whether a queue has enough, and which wave gets which stretch of it. */
#include <stdlib.h>
#include <string.h>

#include "hardware.h"

enum { TMPRING_WAVES_BITS = 12, MAX_SLOTS = GPU_MAX_SES << TMPRING_WAVES_BITS };

/* The firmware asks for more only once the queue is idle, since the runtime will move it. */
static enum hw_outcome ask_for_more(const struct hw_dispatch *dispatch)
{
	struct gpu_queue *queue = dispatch->queue;
	bool wave32 = dispatch->isa.kernel.wave_lanes == 32;

	if (!TAILQ_EMPTY(&queue->dispatches))
		return HW_WAITING;
	if (!hw_signal_inactive(queue,
				wave32 ? AQL_INACTIVE_SCRATCH_WAVE32 : AQL_INACTIVE_SCRATCH_WAVE64))
		hw_queue_halt(queue);
	return HW_STOPPED;
}

enum hw_outcome hw_scratch_check(struct hw_dispatch *dispatch, const struct aql_queue_tail *tail)
{
	const struct gpu *gpu = dispatch->queue->gpu;
	const struct hw_family *family = gpu->family;
	struct isa_dispatch *isa = &dispatch->isa;

	if (!isa->private_bytes)
		return HW_TAKEN;
	uint32_t units = tail->tmpring_size >> TMPRING_WAVES_BITS;
	uint32_t wave_bytes = units % (1u << family->scratch_size_bits) * family->scratch_unit;
	uint32_t slots = tail->tmpring_size % (1u << TMPRING_WAVES_BITS) *
			 (family->scratch_per_se ? gpu->shape.ses : 1);
	uint64_t needed = (uint64_t)isa->private_bytes * isa->kernel.wave_lanes;

	if (needed > wave_bytes || needed > tail->scratch_wave64_lane_bytes * 64ull ||
	    slots < dispatch->group_room.waves)
		return ask_for_more(dispatch);
	dispatch->scratch_slots = slots;
	isa->scratch_wave_bytes = wave_bytes;
	isa->scratch_address = tail->scratch_address;
	memcpy(isa->scratch_descriptor, tail->scratch_descriptor, sizeof(isa->scratch_descriptor));
	return HW_TAKEN;
}

/* From the top down, so that a buffer smaller than the queue claims faults at the first wave. */
bool hw_scratch_take(const struct hw_part *part, uint32_t *slot)
{
	const struct hw_dispatch *dispatch = part->dispatch;
	uint8_t **taken = &dispatch->queue->scratch_taken[part->xcc->number];
	uint32_t waves = dispatch->group_room.waves, run = 0;

	*slot = dispatch->scratch_slots;
	if (!dispatch->scratch_slots)
		return true;
	if (!*taken)
		*taken = hw_need(calloc(MAX_SLOTS, 1));
	while (*slot && run < waves)
		run = (*taken)[--*slot] ? 0 : run + 1;
	if (run == waves)
		memset(*taken + *slot, 1, waves);
	return run == waves;
}

void hw_scratch_give_back(const struct hw_part *part, uint32_t slot)
{
	const struct hw_dispatch *dispatch = part->dispatch;

	if (dispatch->scratch_slots)
		memset(dispatch->queue->scratch_taken[part->xcc->number] + slot, 0,
		       dispatch->group_room.waves);
}
