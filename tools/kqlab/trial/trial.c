#include "trial.h"

#include <errno.h>

/* Logs are sparse, so this bounds address space more than memory. */
enum { RECORD_BUDGET = 1 << 22, LANE_LIMIT = 1 << 20 };

struct run_plan trial_plan(const struct scenario *scenario, const struct device *device,
			   uint64_t timeout_ns)
{
	return (struct run_plan){ .device = device,
				  .queues = scenario->queues,
				  .queue_count = scenario->queue_count,
				  .timeout_ns = timeout_ns };
}

static uint32_t count_loads(const struct scenario *scenario, enum load_mode mode)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < scenario->queue_count; i++)
		count += scenario->loads[i].mode == mode;
	return count;
}

static void allocate_logs(struct trial *trial)
{
	const struct scenario *scenario = trial->scenario;
	uint32_t busy = count_loads(scenario, LOAD_BUSY);
	uint32_t share = busy > RECORD_BUDGET / LANE_LIMIT ? RECORD_BUDGET / busy : LANE_LIMIT;

	trial->agreement = shared_alloc(1, sizeof(*trial->agreement));
	trial->agreement->unfinished = scenario->event_count + count_loads(scenario, LOAD_COUNTED) +
				       count_loads(scenario, LOAD_BLOCKING);
	trial->events = shared_alloc(scenario->event_count + 1, sizeof(*trial->events));
	trial->lanes = shared_alloc(scenario->queue_count, sizeof(*trial->lanes));
	for (uint32_t i = 0; i < scenario->queue_count; i++) {
		const struct load *load = &scenario->loads[i];
		struct lane *lane = &trial->lanes[i];

		lane->capacity = load->mode == LOAD_BUSY ? share : load->dispatches;
		if (lane->capacity)
			lane->records = shared_alloc(lane->capacity, sizeof(*lane->records));
	}
}

/* How the driver says that it is out of HQDs, VMIDs or IDs, or that an ID is not to be had. */
static bool is_refusal(int error)
{
	return error == -EBUSY || error == -EPERM || error == -ENOSPC || error == -EEXIST;
}

int trial_run(struct trial *trial, const struct scenario *scenario, const struct device *device,
	      uint64_t timeout_ns)
{
	struct run_plan plan = trial_plan(scenario, device, timeout_ns);

	*trial = (struct trial){ .scenario = scenario };
	allocate_logs(trial);
	if (run_start(&trial->run, &plan))
		trial->refused = is_refusal(trial->run.error_code);
	if (scenario->count_cus)
		run_count_cus(&trial->run);
	if (scenario->probe_ns)
		run_probe(&trial->run, scenario->probe_ns, NULL, NULL);
	if (scenario->event_count || count_loads(scenario, LOAD_IDLE) < scenario->queue_count)
		run_phase(&trial->run, drive_loads, trial);
	return run_stop(&trial->run);
}

void trial_free(struct trial *trial)
{
	const struct scenario *scenario = trial->scenario;

	run_free(&trial->run);
	for (uint32_t i = 0; i < scenario->queue_count; i++)
		if (trial->lanes[i].capacity)
			shared_free(trial->lanes[i].records, trial->lanes[i].capacity,
				    sizeof(struct dispatch_record));
	shared_free(trial->lanes, scenario->queue_count, sizeof(*trial->lanes));
	shared_free(trial->events, scenario->event_count + 1, sizeof(*trial->events));
	shared_free(trial->agreement, 1, sizeof(*trial->agreement));
}
