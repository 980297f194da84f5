/* Observing a run: the CUs that each queue uses, and one probe across all processes.
 * The latest probes are left to the worker's end, so that no buffer goes before the queues that
 * used it. */
#include "run_control.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POLL_NS (4 * NS_PER_MS)
/* Room for the time until all queues run, and for turns as short as this throughout the window. */
#define SPARE_SAMPLES 2048u
#define SHORTEST_TURN_NS (500 * NS_PER_US)

static bool is_parked(const struct run_queue *queue)
{
	return !queue->plan->percentage;
}

static int renew_probe(struct worker *worker, struct kq_probe **probe, uint32_t samples)
{
	int err = kq_probe_destroy(*probe);

	*probe = NULL;
	return worker_check(
		worker, err ? err
			    : kq_probe_create(worker->device,
					      KQ_OPTS(kq_probe_opts, .samples = samples), probe));
}

static int count_queue(struct worker *worker, struct kq_probe *probe, uint32_t index)
{
	struct run_queue *result = &worker->results[index];
	struct kq_cu cu = { .size = sizeof(cu) };
	uint32_t count = 0;
	int err = kq_probe_count_cus(probe, worker->queues[index], worker->timeout_ns, &count);

	memset(result->cus_per_xcc, 0, sizeof(result->cus_per_xcc));
	for (uint32_t i = 0; i < count && !(err = kq_probe_get_cu(probe, i, &cu)); i++)
		result->cus_per_xcc[cu.xcc % XCC_LIMIT]++;
	if (!err)
		result->cus_used = (int32_t)count;
	return worker_check(worker, err);
}

static int count_phase(struct worker *worker, void *unused)
{
	int status = renew_probe(worker, &worker->counter, 0);

	(void)unused;
	for (uint32_t i = 0; i < worker->queue_count && !status; i++) {
		if (worker_cancelled(worker))
			status = STATUS_INTERRUPTED;
		else if (!is_parked(&worker->results[i]))
			status = count_queue(worker, worker->counter, i);
	}
	return status;
}

int run_count_cus(struct run *run)
{
	return run_phase_in_turn(run, count_phase, NULL);
}

struct progress {
	bool all_running;
	uint64_t latest_first_ticks, earliest_last_ticks;
};

static struct progress read_progress(const struct run *run)
{
	struct progress progress = { true, 0, UINT64_MAX };

	for (uint32_t i = 0; i < run->plan.queue_count; i++) {
		uint64_t first = run->control->tracks[i].first_ticks;
		uint64_t last = run->control->tracks[i].last_ticks;

		if (is_parked(&run->queues[i]))
			continue;
		progress.all_running &= first != 0;
		if (first > progress.latest_first_ticks)
			progress.latest_first_ticks = first;
		if (last < progress.earliest_last_ticks)
			progress.earliest_last_ticks = last;
	}
	return progress;
}

/* Once true it stays true, so each worker can decide for itself when to stop. */
static bool window_has_passed(const struct run *run)
{
	struct progress progress = read_progress(run);

	return progress.all_running &&
	       progress.earliest_last_ticks >=
		       progress.latest_first_ticks + run->control->shared->window_ticks;
}

static int publish_progress(struct worker *worker, struct kq_probe *probe)
{
	struct shared_track *tracks = worker->run->control->tracks + worker->first_queue;

	for (uint32_t i = 0; i < worker->queue_count; i++) {
		struct kq_probe_status status = { .size = sizeof(status) };
		int err = kq_probe_poll(probe, i, &status);

		if (err)
			return worker_check(worker, err);
		tracks[i].flags = status.flags;
		tracks[i].sample_count = status.samples;
		tracks[i].first_ticks = status.first_ticks;
		tracks[i].last_ticks = status.last_ticks;
		if (status.flags & (KQ_PROBE_LOG_FULL | KQ_PROBE_RAN_DRY) &&
		    !window_has_passed(worker->run))
			worker->run->control->shared->probe_cut_short = true;
	}
	return STATUS_DONE;
}

static int watch(struct worker *worker, struct kq_probe *probe)
{
	struct shared_run *shared = worker->run->control->shared;
	uint64_t deadline_ns = now_ns() + worker->timeout_ns + shared->window_ns;

	for (;; sleep_ns(POLL_NS)) {
		int status = publish_progress(worker, probe);

		if (status || worker_cancelled(worker))
			return status ? status : STATUS_INTERRUPTED;
		if (window_has_passed(worker->run) && !shared->probe_held)
			return STATUS_DONE;
		if (now_ns() > deadline_ns)
			shared->probe_cut_short = true;
		if (shared->probe_cut_short)
			return STATUS_DONE;
	}
}

static int save_samples(struct worker *worker, struct kq_probe *probe, uint32_t queue)
{
	struct run_control *control = worker->run->control;
	struct shared_track *track = &control->tracks[worker->first_queue + queue];
	struct kq_placement *samples = xcalloc(track->sample_count, sizeof(*samples));
	size_t bytes = track->sample_count * sizeof(*samples);
	int status = STATUS_DONE;

	for (uint32_t i = 0; i < track->sample_count && !status; i++) {
		samples[i].size = sizeof(*samples);
		status = worker_check(worker, kq_probe_get_placement(probe, queue, i, &samples[i]));
	}
	track->sample_offset = atomic_fetch_add(&control->shared->sample_bytes, bytes);
	if (!status && pwrite(control->sample_file, samples, bytes, (off_t)track->sample_offset) !=
			       (ssize_t)bytes)
		status = worker_fail(worker, STATUS_FAILED, "no room for the probe's samples");
	free(samples);
	return status;
}

static int finish_probe(struct worker *worker, struct kq_probe *probe)
{
	int status = worker_check(worker, kq_probe_wait(probe, worker->timeout_ns));

	if (!status)
		status = publish_progress(worker, probe);
	for (uint32_t i = 0; i < worker->queue_count && !status; i++)
		status = save_samples(worker, probe, i);
	return status;
}

static int probe_phase(struct worker *worker, void *unused)
{
	uint64_t turns = worker->run->control->shared->window_ns / SHORTEST_TURN_NS;
	int status = renew_probe(worker, &worker->watcher, SPARE_SAMPLES + (uint32_t)turns), err;
	struct kq_probe *probe = worker->watcher;

	(void)unused;
	if (!status)
		status = worker_barrier(worker);
	if (!status)
		status = worker_check(worker,
				      kq_probe_start(probe, worker->queues, worker->queue_count));
	if (status)
		return status;
	status = watch(worker, probe);
	err = kq_probe_stop(probe);
	if (!status)
		status = worker_check(worker, err);
	return status ? status : finish_probe(worker, probe);
}

static void load_samples(struct run *run)
{
	for (uint32_t i = 0; i < run->plan.queue_count; i++) {
		const struct shared_track *shared = &run->control->tracks[i];
		struct queue_track *track = &run->tracks[i];
		size_t bytes = shared->sample_count * sizeof(*track->samples);

		free(track->samples);
		track->samples = xcalloc(shared->sample_count, sizeof(*track->samples));
		track->sample_count = shared->sample_count;
		if (pread(run->control->sample_file, track->samples, bytes,
			  (off_t)shared->sample_offset) != (ssize_t)bytes)
			run_fail(run, STATUS_FAILED, "cannot read the probe's samples: %s",
				 strerror(errno));
	}
}

static const char *find_doubt(const struct run *run)
{
	uint32_t flags = 0;

	for (uint32_t i = 0; i < run->plan.queue_count; i++) {
		const struct queue_track *track = &run->tracks[i];
		uint32_t count = track_first_xcc_samples(track);

		/* What was lost after the window does no harm. */
		if (!count || track->samples[count - 1].end_ticks < run->residency.end_ticks)
			flags |= run->control->tracks[i].flags;
		if (!count && !is_parked(&run->queues[i]))
			return "a queue's probe never ran";
	}
	if (flags & KQ_PROBE_LOG_FULL)
		return "a probe's log filled up";
	if (flags & KQ_PROBE_RAN_DRY)
		return "a probe ran out of work while the host was stalled";
	if (run->control->shared->probe_cut_short)
		return "the probes did not all run for the whole window";
	return run->residency.doubt;
}

static void reset_probe(struct run *run, uint64_t window_ns, bool held)
{
	struct shared_run *shared = run->control->shared;

	for (uint32_t i = 0; i < run->plan.queue_count; i++)
		run->control->tracks[i] = (struct shared_track){ 0 };
	shared->window_ns = window_ns;
	shared->window_ticks = (uint64_t)((double)window_ns * (double)run->tick_hz / NS_PER_S);
	shared->probe_held = held;
	shared->probe_cut_short = false;
	shared->sample_bytes = 0;
}

int run_probe(struct run *run, uint64_t window_ns, void (*meanwhile)(void *user), void *user)
{
	if (run->status)
		return run->status;
	reset_probe(run, window_ns, meanwhile != NULL);
	run_order_all(run, probe_phase, NULL);
	if (meanwhile) {
		while (!read_progress(run).all_running && run_listen(run, POLL_NS))
			;
		if (!run->status)
			meanwhile(user);
		run->control->shared->probe_held = false;
	}
	if (!run_await_all(run))
		load_samples(run);
	if (run->status)
		return run->status;
	run->residency = residency_analyse(run->tracks, run->plan.queue_count,
					   run->control->shared->window_ticks);
	run->residency.doubt = find_doubt(run);
	return STATUS_DONE;
}
