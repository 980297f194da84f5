/* What waves say about where and when they run, and whether masks steer them. */
#include "check.h"

#include "dumps/dumps.h"
#include "experiments/masks.h"

enum { USER_ME = 1, PIPE_HQDS = 8, ROUNDS_OF_GROUPS = 4, PREEMPTED_DISPATCHES = 20 };
#define PROBE_NS (10 * NS_PER_MS)
#define CLOCK_SLACK_NS NS_PER_MS
#define GROUP_NS (500 * NS_PER_US)
#define PREEMPTED_NS (5 * NS_PER_MS)

static void probe_one(struct exam *exam,
		      void (*judge)(struct exam *exam, const struct trial *trial))
{
	struct scenario scenario = { .probe_ns = PROBE_NS };

	scenario_add_queue(&scenario, scenario_plain_queue(0), (struct load){ .mode = LOAD_IDLE });
	exam_try(exam, &scenario, judge);
}

static void judge_hardware_ids(struct exam *exam, const struct trial *trial)
{
	const struct kq_placement *at = trial->run.tracks[0].samples;

	exam_grade(exam,
		   at->me == USER_ME && at->pipe < exam->device->info.pipes &&
			   at->hqd < PIPE_HQDS && at->vmid,
		   GRADE_FAIL, "HW_ID %#x is ME %u, pipe %u, HQD %u, VMID %u", at->raw_hw_id,
		   at->me, at->pipe, at->hqd, at->vmid);
}

static void check_hardware_ids(struct exam *exam)
{
	probe_one(exam, judge_hardware_ids);
}

static void judge_xccs(struct exam *exam, const struct trial *trial)
{
	const struct queue_track *track = &trial->run.tracks[0];
	uint32_t seen = 0, alike = 0, highest = track->samples[track->sample_count - 1].xcc;

	for (uint32_t i = 0; i < track->sample_count; i++) {
		if (i && track->samples[i].xcc == track->samples[i - 1].xcc)
			continue;
		seen++;
		alike += placement_slot(&track->samples[i]) == placement_slot(track->samples);
	}
	exam_grade(exam, seen == exam->device->info.xccs && highest == seen - 1 && alike == seen,
		   GRADE_DIFFERS, "%s, up to number %u; on the same HQD: %u",
		   text_count(seen, "XCC").text, highest, alike);
}

static void check_xccs(struct exam *exam)
{
	probe_one(exam, judge_xccs);
}

static int check_wave_clock(struct worker *worker, void *exam)
{
	struct kq_placement at = { .size = sizeof(at) };
	struct kq_probe *probe;
	int err = kq_probe_create(worker->device, KQ_OPTS(kq_probe_opts, .window_ns = PROBE_NS),
				  &probe);
	uint64_t before_ns = now_ns();

	if (!err)
		err = kq_probe_run(probe, worker->queues, 1, worker->timeout_ns);
	if (!err)
		err = kq_probe_get_placement(probe, 0, 0, &at);
	if (err)
		return worker_check(worker, err);
	return exam_grade(exam,
			  at.start_ns + CLOCK_SLACK_NS > before_ns &&
				  at.end_ns < now_ns() + CLOCK_SLACK_NS,
			  GRADE_DIFFERS, "by its own clock, a wave began %.0f us after its launch",
			  (double)(int64_t)(at.start_ns - before_ns) / (double)NS_PER_US);
}

/* Too few CUs is only inconclusive: the dispatcher need not visit all. */
static void judge_cu_count(struct exam *exam, const struct trial *trial)
{
	int32_t seen = trial->run.queues[0].cus_used;
	int32_t predicted =
		(int32_t)mask_predict(&trial->scenario->queues[0].mask, exam->device->handle).cus;

	exam_grade(exam, seen == predicted, seen > predicted ? GRADE_FAIL : GRADE_DIFFERS,
		   "waves ran on %s; expected %d", text_count((uint64_t)seen, "CU").text,
		   predicted);
}

static void count_cus(struct exam *exam, uint32_t masked_to)
{
	struct scenario scenario = { .count_cus = true };
	struct queue_plan queue = scenario_plain_queue(0);

	queue.mask = masks_spread(0, masked_to);
	scenario_add_queue(&scenario, queue, (struct load){ .mode = LOAD_IDLE });
	exam_try(exam, &scenario, judge_cu_count);
}

static void check_all_cus(struct exam *exam)
{
	count_cus(exam, 0);
}

static void check_mask(struct exam *exam)
{
	count_cus(exam, masks_step(exam->device));
}

static int check_mask_layout(struct worker *worker, void *user)
{
	struct exam *exam = user;
	/* The tool's own handle is of no use after the fork. */
	struct device device = { .handle = worker->device, .info = worker->info };
	struct cu_mask mask = masks_packed(&device, 2 * masks_step(&device));
	struct kq_cu cu = { .size = sizeof(cu) };
	struct kq_probe *probe = NULL;
	uint32_t count = 0, in_first_engine = 0;
	int err = kq_queue_set_cu_mask(worker->queues[0], mask.words, mask.bits, 0);

	if (!err)
		err = kq_probe_create(worker->device, NULL, &probe);
	if (!err)
		err = kq_probe_count_cus(probe, worker->queues[0], worker->timeout_ns, &count);
	for (uint32_t i = 0; i < count && !err; i++) {
		err = kq_probe_get_cu(probe, i, &cu);
		in_first_engine += !cu.se;
	}
	return err ? worker_check(worker, err)
		   : exam_grade(exam, in_first_engine == count, GRADE_DIFFERS,
				"%u of %u CUs were in shader engine 0", in_first_engine, count);
}

static void judge_whole_cu(struct exam *exam, const struct trial *trial)
{
	double rounds = measure_span(trial, one_queue(0), SPAN_RUN, 0) / (double)GROUP_NS;

	exam_grade(exam, rounds >= ROUNDS_OF_GROUPS && rounds < ROUNDS_OF_GROUPS + 1, GRADE_DIFFERS,
		   "%d groups for each CU took %.2f times as long as one", ROUNDS_OF_GROUPS,
		   rounds);
}

static void check_whole_cu(struct exam *exam)
{
	uint32_t cus = masks_step(exam->device);
	struct queue_plan queue = scenario_plain_queue(0);
	struct load load = { .mode = LOAD_COUNTED,
			     .dispatches = 3,
			     .work = exam_spin(ROUNDS_OF_GROUPS * cus, GROUP_NS) };
	struct scenario scenario = { 0 };

	queue.mask = masks_spread(0, cus);
	load.work.lds_bytes = exam->device->info.lds_bytes;
	scenario_add_queue(&scenario, queue, load);
	exam_try(exam, &scenario, judge_whole_cu);
}

static void judge_preemption(struct exam *exam, const struct trial *trial)
{
	const struct dispatch_record *records = trial->lanes[0].records;
	uint64_t ticks = trial->events[0].start_ticks;
	bool met = records[0].start_ticks < ticks &&
		   ticks < records[PREEMPTED_DISPATCHES - 1].end_ticks;

	exam_grade(exam, met, GRADE_SKIP, "the results are right; the priority changed %s",
		   met ? "while waves ran" : "while no wave ran, so this cannot tell");
}

static void check_preemption(struct exam *exam)
{
	struct scenario scenario = { 0 };

	scenario_add_queue(
		&scenario, scenario_plain_queue(0),
		(struct load){ .mode = LOAD_COUNTED,
			       .dispatches = PREEMPTED_DISPATCHES,
			       .work = exam_spin(exam->device->info.xccs, PREEMPTED_NS) });
	scenario_add_event(&scenario, (struct event){ .delay_ns = 4 * PREEMPTED_NS + GROUP_NS,
						      .action = ACTION_PRIORITY,
						      .value = KQ_PRIORITY_NORMAL + 1 });
	exam_try(exam, &scenario, judge_preemption);
}

struct reading {
	struct dumps dumps;
	int err;
};

static void read_debugfs(void *user)
{
	struct reading *reading = user;

	reading->err = dumps_read_live(&reading->dumps);
}

static void judge_debugfs(struct exam *exam, const struct run *run, const struct dumps *dumps)
{
	const struct dump_queue *queue = dumps_find_queue(dumps, exam->device->info.gpu_id, 0,
							  run->queues[0].info.ring_addr);
	const struct kq_placement *wave = run->tracks[0].samples;
	const struct dump_placement *at = queue ? queue->placement : NULL;

	if (!queue || !queue->placement_count || run->residency.distinct_hqds > 1)
		exam_grade(exam, false, GRADE_SKIP, "cannot tell: the queue was not on one HQD");
	else
		exam_grade(exam,
			   at->pipe == wave->pipe && at->hqd == wave->hqd && at->vmid == wave->vmid,
			   GRADE_FAIL,
			   "pipe, HQD, VMID: %u, %u, %u by the wave; %u, %u, %u by hqds",
			   wave->pipe, wave->hqd, wave->vmid, at->pipe, at->hqd, at->vmid);
}

static void check_debugfs(struct exam *exam)
{
	struct queue_plan queue = scenario_plain_queue(0);
	struct run_plan plan = { exam->device, &queue, 1, exam->options->timeout_ns };
	struct reading reading = { 0 };
	struct run run;

	/* Reading hqds touches every GPU in the machine, awake or not. */
	if (!exam->options->debugfs) {
		exam_grade(exam, false, GRADE_SKIP, "not asked for; add --debugfs, as root");
		return;
	}
	run_start(&run, &plan);
	run_probe(&run, PROBE_NS, read_debugfs, &reading);
	run_stop(&run);
	if (reading.err && !run.status)
		exam_grade(exam, false, GRADE_SKIP, "%s", reading.dumps.error);
	else if (exam_accepts(exam, &run))
		judge_debugfs(exam, &run, &reading.dumps);
	dumps_free(&reading.dumps);
	run_free(&run);
}

const struct check placement_checks[] = {
	{ "hardware IDs", "A wave sees the host's stop flag, and HW_ID names an HQD of ME 1.",
	  .in_tool = check_hardware_ids },
	{ "XCCs", "XCCs are numbered from 0, and a queue has the same HQD on each.",
	  .in_tool = check_xccs },
	{ "wave clock", "Waves on the first XCC read the counter that the driver reads.",
	  .in_worker = check_wave_clock },
	{ "debugfs", "HW_ID numbers pipes, HQDs and VMIDs as the driver does.",
	  .in_tool = check_debugfs },
	{ "all CUs", "A queue with no mask reaches every CU, and HW_ID tells them apart.",
	  .in_tool = check_all_cus },
	{ "CU mask", "A mask confines waves to as many CUs as it has bits.",
	  .in_tool = check_mask },
	{ "mask layout", "Mask bits go to the shader engines that libkq predicts.",
	  .in_worker = check_mask_layout },
	{ "whole-CU groups", "Groups that each take all of a CU's LDS run one to a CU.",
	  .in_tool = check_whole_cu },
	{ "preemption", "Running waves survive a change to their queue, through libkq's save area.",
	  .in_tool = check_preemption, .vital = true },
	{ 0 },
};
