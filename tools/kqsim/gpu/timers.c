#include "timers.h"

#include <stdio.h>
#include <stdlib.h>

void *hw_need(void *allocation)
{
	if (!allocation) {
		fputs("kqsim: out of memory for the simulated GPU\n", stderr);
		abort();
	}
	return allocation;
}

static bool before(const struct hw_timer *a, const struct hw_timer *b)
{
	return a->at_ns != b->at_ns ? a->at_ns < b->at_ns : a->order < b->order;
}

static void put(struct hw_timers *timers, struct hw_timer *timer, size_t position)
{
	timers->heap[position] = timer;
	timer->position = position;
}

/* Fills the hole at `position` with `timer`, moving it up or down to where it belongs. */
static void settle(struct hw_timers *timers, struct hw_timer *timer, size_t position)
{
	struct hw_timer **heap = timers->heap;

	for (; position > 1 && before(timer, heap[position / 2]); position /= 2)
		put(timers, heap[position / 2], position);
	for (size_t child; (child = 2 * position) <= timers->count; position = child) {
		if (child < timers->count && before(heap[child + 1], heap[child]))
			child++;
		if (!before(heap[child], timer))
			break;
		put(timers, heap[child], position);
	}
	put(timers, timer, position);
}

void hw_timer_arm(struct hw_timers *timers, struct hw_timer *timer, uint64_t at_ns)
{
	timer->at_ns = at_ns;
	timer->order = timers->armed_so_far++;
	if (timers->count + 1 >= timers->capacity) {
		timers->capacity = 2 * (timers->capacity + 1);
		timers->heap =
			hw_need(reallocarray(timers->heap, timers->capacity, sizeof(void *)));
	}
	settle(timers, timer, hw_timer_armed(timer) ? timer->position : ++timers->count);
}

void hw_timer_arm_by(struct hw_timers *timers, struct hw_timer *timer, uint64_t at_ns)
{
	if (!hw_timer_armed(timer) || timer->at_ns > at_ns)
		hw_timer_arm(timers, timer, at_ns);
}

void hw_timer_cancel(struct hw_timers *timers, struct hw_timer *timer)
{
	if (!hw_timer_armed(timer))
		return;
	struct hw_timer *last = timers->heap[timers->count--];

	if (last != timer)
		settle(timers, last, timer->position);
	timer->position = 0;
}
