/* One queue: packets, kernels, signals and clocks. */
#include "check.h"

#include <errno.h>
#include <math.h>

enum { SMALL_RING = 64, LAPS = 16, TIMED_DISPATCHES = 8 };
#define CLOCK_WATCH_NS (200 * NS_PER_MS)
#define CLOCK_TOLERANCE 0.05
#define TIMED_NS NS_PER_MS
#define WAKE_LIMIT_NS (20 * NS_PER_MS)
#define PARKED_WATCH_NS (50 * NS_PER_MS)

static int make_parked_queue(struct worker *worker, void *exam)
{
	const struct kq_queue_info *queue = &worker->results[0].info;

	return exam_grade(exam, !queue->queue_id, GRADE_DIFFERS,
			  "KFD %u.%u gave ID %u, doorbell %u", worker->info.kfd_major,
			  worker->info.kfd_minor, queue->queue_id, queue->doorbell);
}

static int time_the_clock(struct worker *worker, void *exam)
{
	struct kq_clock first = { .size = sizeof(first) }, second = first;
	int err = kq_device_sync_clock(worker->device, &first);
	double hz;

	sleep_ns(CLOCK_WATCH_NS);
	if (err || (err = kq_device_sync_clock(worker->device, &second)))
		return worker_check(worker, err);
	hz = (double)(second.ticks - first.ticks) * (double)NS_PER_S /
	     (double)(second.host_ns - first.host_ns);
	return exam_grade(exam, fabs(hz / (double)worker->info.tick_hz - 1) < CLOCK_TOLERANCE,
			  GRADE_FAIL, "%.2f MHz by the host's clock; the driver says %.2f",
			  hz / 1e6, (double)worker->info.tick_hz / 1e6);
}

static int retire_barrier(struct worker *worker, void *exam)
{
	uint64_t ticket;
	int status = worker_check(worker, kq_queue_barrier(worker->queues[0], NULL, &ticket));

	if (!status)
		status = worker_wait(worker, 0, ticket);
	return status ? status : exam_grade(exam, true, GRADE_FAIL, "its signal fired");
}

static int hold_while_parked(struct worker *worker, void *exam)
{
	struct kq_queue *queue = worker->queues[0];
	uint64_t ticket;
	int status = worker_check(worker, kq_queue_barrier(queue, NULL, &ticket));
	bool held = !status && kq_queue_wait(queue, ticket, PARKED_WATCH_NS) == -ETIMEDOUT;

	if (!status)
		status = worker_check(worker, kq_queue_set_percentage(queue, 1));
	if (!status)
		status = worker_wait(worker, 0, ticket);
	return status ? status
		      : exam_grade(exam, held, GRADE_FAIL,
				   "a packet %s at 0%%, and finished at 1%%",
				   held ? "waited" : "did not wait");
}

/* A trial checks the results of a counted load by itself. */
static void judge_results(struct exam *exam, const struct trial *trial)
{
	exam_grade(exam, true, GRADE_FAIL, "the results of %s equal the CPU's",
		   text_count(trial->run.queues[0].completed, "dispatch").text);
}

static void compute(struct exam *exam, uint32_t ring_packets, uint32_t dispatches)
{
	struct queue_plan queue = scenario_plain_queue(0);
	struct scenario scenario = { 0 };

	queue.ring_packets = ring_packets;
	queue.flags = KQ_QUEUE_SPIN;
	scenario_add_queue(&scenario, queue,
			   (struct load){ .mode = LOAD_COUNTED,
					  .dispatches = dispatches,
					  .work = { .kind = WORKLOAD_COMPUTE,
						    .groups = exam->device->info.xccs,
						    .group_items = 64,
						    .amount = 8 } });
	exam_try(exam, &scenario, judge_results);
}

static void run_first_kernel(struct exam *exam)
{
	compute(exam, 0, 1);
}

static void lap_the_ring(struct exam *exam)
{
	compute(exam, SMALL_RING, LAPS * SMALL_RING);
}

static void time_dispatches(struct exam *exam, uint32_t wait_flag,
			    void (*judge)(struct exam *exam, const struct trial *trial))
{
	struct queue_plan queue = scenario_plain_queue(0);
	struct scenario scenario = { 0 };

	queue.flags = wait_flag;
	scenario_add_queue(&scenario, queue,
			   (struct load){ .mode = LOAD_BLOCKING,
					  .dispatches = TIMED_DISPATCHES,
					  .work = exam_spin(exam->device->info.xccs, TIMED_NS) });
	exam_try(exam, &scenario, judge);
}

/* The fastest of several, here and below, since others' work can only add time. */
static void judge_timestamps(struct exam *exam, const struct trial *trial)
{
	double fastest_ns = measure_span(trial, one_queue(0), SPAN_RUN, 0);

	exam_grade(exam,
		   !count_implausible(trial) && fastest_ns >= (double)TIMED_NS &&
			   fastest_ns < 2.0 * TIMED_NS,
		   GRADE_DIFFERS, "a wave of %s was timed at %s; %u of %d contradict the host",
		   text_duration((double)TIMED_NS).text, text_duration(fastest_ns).text,
		   count_implausible(trial), TIMED_DISPATCHES);
}

static void check_timestamps(struct exam *exam)
{
	time_dispatches(exam, KQ_QUEUE_SPIN, judge_timestamps);
}

static void judge_wake_up(struct exam *exam, const struct trial *trial)
{
	double fastest_ns = measure_span(trial, one_queue(0), SPAN_ROUND_TRIP, 0);

	exam_grade(exam, fastest_ns < (double)WAKE_LIMIT_NS, GRADE_DIFFERS,
		   "a sleeping wait for a wave of %s took %s", text_duration((double)TIMED_NS).text,
		   text_duration(fastest_ns).text);
}

static void check_interrupts(struct exam *exam)
{
	time_dispatches(exam, KQ_QUEUE_SLEEP, judge_wake_up);
}

const struct check basic_checks[] = {
	{ "create queue", "The driver accepts libkq's buffers, and numbers queues from 0.",
	  .in_worker = make_parked_queue, .parked = true, .vital = true },
	{ "clock rate", "The GPU's counter runs at the rate that the driver states.",
	  .in_worker = time_the_clock, .parked = true, .vital = true },
	{ "barrier packet",
	  "Firmware reads libkq's ring and queue descriptor, and fires its signal.",
	  .in_worker = retire_barrier, .vital = true },
	{ "first kernel", "A loaded kernel runs on every XCC, and the host sees what it wrote.",
	  .in_tool = run_first_kernel, .vital = true },
	{ "timestamps", "Firmware times a dispatch by the counter that waves and the driver read.",
	  .in_tool = check_timestamps },
	{ "interrupts", "A completion wakes a sleeping host.", .in_tool = check_interrupts },
	{ "ring wrap", "Slots and signals can be reused, with no dispatch lost or repeated.",
	  .in_tool = lap_the_ring },
	{ "parking", "Percentage 0 stops a queue, and any other resumes it with no doorbell.",
	  .in_worker = hold_while_parked, .parked = true },
	{ 0 },
};
