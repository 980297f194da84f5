/* Running the same work several times from one state, and comparing what each run leaves. */
#include "job.h"

#include <inttypes.h>
#include <stdlib.h>

/* Of one queue's buffers. Both stay NULL if it has none, and both go with the worker. */
struct states {
	struct kq_checkpoint *before, *after_first;
};

static int save(struct worker *worker, uint32_t queue, const struct workload *workload,
		struct kq_checkpoint **checkpoint)
{
	struct kq_buffer *buffers[USER_ARG_LIMIT];
	uint32_t count = workload_list_buffers(workload, buffers);

	if (!count)
		return STATUS_DONE;
	return worker_check(
		worker, kq_checkpoint_save(worker->device,
					   KQ_OPTS(kq_checkpoint_opts, .buffers = buffers,
						   .buffer_count = count),
					   worker->queues[queue], worker->timeout_ns, checkpoint));
}

static int rewind_queue(struct worker *worker, uint32_t queue, struct workload *workload,
			const struct states *states)
{
	int status =
		worker_check(worker, kq_checkpoint_restore(states->before, 0, worker->queues[queue],
							   worker->timeout_ns));

	return status ? status : workload_reset_globals(worker, queue, workload);
}

static int compare(struct worker *worker, uint32_t queue, const struct states *states,
		   uint32_t replay, struct outcome *outcome)
{
	struct kq_difference difference = { .size = sizeof(difference) };
	struct kq_buffer_info buffer = { .size = sizeof(buffer) };
	int err = kq_checkpoint_compare(states->after_first, worker->queues[queue],
					worker->timeout_ns, &difference);

	if (err || !difference.buffer || outcome->differing_replays++)
		return worker_check(worker, err);
	err = kq_buffer_get_info(difference.buffer, &buffer);
	if (!err)
		snprintf(outcome->first_difference, FINDING_BYTES,
			 "replay %u left 0x%02x, not 0x%02x, at byte %" PRIu64 " of '%s'",
			 replay + 1, difference.present_byte, difference.saved_byte,
			 difference.offset, buffer.name);
	return worker_check(worker, err);
}

static int replay_once(struct worker *worker, struct job *job, struct workload *workloads,
		       struct states *states, uint32_t replay)
{
	int status = STATUS_DONE;

	for (uint32_t i = 0; i < worker->queue_count && !status; i++) {
		if (worker_cancelled(worker))
			status = STATUS_INTERRUPTED;
		else if (!replay)
			status = save(worker, i, &workloads[i], &states[i].before);
		else if (states[i].before)
			status = rewind_queue(worker, i, &workloads[i], &states[i]);
	}
	if (!status)
		status = feed_queues(worker, job, workloads);
	for (uint32_t i = 0; i < worker->queue_count && !status; i++) {
		struct outcome *outcome = &job->outcomes[worker->first_queue + i];

		if (worker_cancelled(worker))
			status = STATUS_INTERRUPTED;
		else if (!replay)
			status = save(worker, i, &workloads[i], &states[i].after_first);
		else if ((outcome->compared = states[i].after_first != NULL))
			status = compare(worker, i, &states[i], replay, outcome);
	}
	return status;
}

int replay_queues(struct worker *worker, struct job *job, struct workload *workloads)
{
	struct states *states = xcalloc(worker->queue_count, sizeof(*states));
	int status = STATUS_DONE;

	for (uint32_t replay = 0; replay < job->options.replays && !status; replay++)
		status = replay_once(worker, job, workloads, states, replay);
	free(states);
	return status;
}
