/* HQDs, VMIDs and turns, judged by what waves saw. */
#include <string.h>

#include "rig.h"

enum { MAX_QUEUES = 32, WINDOW_MS = 9 };

static struct {
	unsigned count;
	struct queue *queues[MAX_QUEUES];
	struct log *logs[MAX_QUEUES];
	uint64_t *signals[MAX_QUEUES];
} held;

static void hold(unsigned processes, unsigned each, bool same_ids)
{
	held.count = 0;
	for (unsigned p = 0; p < processes; p++) {
		struct gpu_process *process = rig_process();

		for (unsigned i = 0; i < each; i++, held.count++) {
			struct queue *queue = held.queues[held.count] = rig_new_queue(process);
			struct log *logs = rig_alloc(rig.shape.xccs * sizeof(*logs));

			queue->mqd.queue_id = same_ids ? i : 216 + held.count;
			rig_map(queue);
			held.logs[held.count] = logs;
			held.signals[held.count] = LAUNCH(queue, "heartbeat", logs,
							  TICKS(WINDOW_MS * MS), rig.shape.xccs);
		}
	}
}

static void finish(void)
{
	for (unsigned i = 0; i < held.count; i++)
		rig_wait(held.signals[i]);
}

static const struct interval *covering(const struct log *log, uint64_t tick)
{
	for (unsigned i = 0; i < log->count; i++)
		if (log->intervals[i].first <= tick && tick <= log->intervals[i].last)
			return &log->intervals[i];
	return NULL;
}

static unsigned hqd_of(const struct interval *interval)
{
	return rig_place(interval).pipe * 8 + rig_place(interval).hqd;
}

struct summary {
	int peak, peak_vmids, hqds, gaps;
};

/* Looks at every instant at which an interval starts, and checks that no HQD holds two queues. */
static struct summary summarise(void)
{
	struct summary summary = { 0 };
	uint32_t all_hqds = 0;

	finish();
	for (unsigned q = 0; q < held.count; q++) {
		summary.gaps += (int)held.logs[q]->count - 1;
		for (unsigned i = 0; i < held.logs[q]->count; i++) {
			uint32_t hqds = 0, vmids = 0;

			for (unsigned other = 0; other < held.count; other++) {
				const struct interval *at = covering(
					held.logs[other], held.logs[q]->intervals[i].first);

				if (!at)
					continue;
				CHECK(!(hqds >> hqd_of(at) & 1));
				hqds |= 1u << hqd_of(at);
				vmids |= 1u << rig_place(at).vmid;
			}
			all_hqds |= hqds;
			if (__builtin_popcount(hqds) > summary.peak)
				summary.peak = __builtin_popcount(hqds);
			if (__builtin_popcount(vmids) > summary.peak_vmids)
				summary.peak_vmids = __builtin_popcount(vmids);
		}
	}
	summary.hqds = __builtin_popcount(all_hqds);
	return summary;
}

/* The order of a real MI308X's dump: (0,2) (1,2) (2,2) (3,2) (0,3), alike on every XCC. */
static void hqds_are_dealt_round_the_pipes(void)
{
	rig_start(MI300X, NULL);
	hold(4, 4, true);
	CHECK_EQ(summarise().gaps, 0);
	for (unsigned i = 0; i < held.count; i++) {
		for (unsigned xcc = 0; xcc < 8; xcc++) {
			struct place at = rig_place(held.logs[i][xcc].intervals);

			CHECK(at.me == 1 && at.pipe == i % 4 && at.hqd == 2 + i / 4);
			CHECK(at.vmid == 3 + i / 4 && at.xcc == xcc);
		}
		CHECK(gpu_hqd_queue(rig.gpu, i % 4, 2 + i / 4) == held.queues[i]->gpu);
	}
	CHECK(!gpu_hqd_queue(rig.gpu, 0, 6));
	CHECK(held.logs[0][1].intervals->first - held.logs[0][0].intervals->first > TICKS(MS));
}

static void the_knee_is_at_the_hqd_count(void)
{
	static const struct {
		enum chip chip;
		uint32_t working, knee;
	} cases[] = {
		{ MI210, 0, 24 }, { MI210, 21, 21 }, { RX7900XTX, 0, 8 }, { RX9070XT, 0, 4 }
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		for (unsigned extra = 0; extra < 3; extra++) {
			rig_start(cases[i].chip,
				  &(struct gpu_quirks){ .working_hqds = cases[i].working });
			hold(1, cases[i].knee + extra, true);
			struct summary summary = summarise();

			CHECK_EQ(summary.peak, cases[i].knee);
			CHECK_EQ(summary.gaps > 0, extra > 0);
		}
	}
}

static void the_knee_is_at_the_vmid_count(void)
{
	for (unsigned processes = 13; processes <= 14; processes++) {
		rig_start(MI210, NULL);
		hold(processes, 1, true);
		struct summary summary = summarise();

		CHECK_EQ(summary.peak_vmids, 13);
		CHECK_EQ(summary.gaps > 0, processes == 14);
	}
}

static void surplus_queues_alternate_each_millisecond(void)
{
	rig_start(RX7900XTX, NULL);
	hold(4, 4, true);
	CHECK_EQ(summarise().peak_vmids, 2);
	for (unsigned i = 0; i < 8; i++) {
		const struct interval *a = held.logs[i]->intervals,
				      *b = held.logs[i + 8]->intervals;

		CHECK(hqd_of(&a[0]) == hqd_of(&b[0]) && hqd_of(&a[0]) == hqd_of(&a[1]));
		CHECK(a[0].last < b[0].first && b[0].last < a[1].first);
		CHECK(b[0].last - b[0].first > TICKS(900 * US) &&
		      b[0].last - b[0].first <= TICKS(MS));
	}
}

static void ids_matter_only_under_the_quirk(void)
{
	for (int same_ids = 0; same_ids < 2; same_ids++) {
		rig_start(MI210, &(struct gpu_quirks){ .hqd_by_queue_id = true });
		hold(4, 4, same_ids);
		struct summary summary = summarise();

		CHECK_EQ(summary.hqds, same_ids ? 4 : 16);
		CHECK_EQ(summary.peak, same_ids ? 4 : 16);
	}
}

static void one_process_at_a_time_keeps_its_hqds(void)
{
	for (unsigned processes = 4; processes <= 8; processes += 4) {
		rig_start(MI210, &(struct gpu_quirks){ .one_process_at_a_time = true });
		hold(processes, 4, true);
		struct summary summary = summarise();

		CHECK_EQ(summary.hqds, processes == 4 ? 16 : 24);
		CHECK_EQ(summary.peak, 4);
		CHECK_EQ(summary.peak_vmids, 1);
	}
}

static void the_driver_may_choose_the_slot(void)
{
	rig_start(MI210, NULL);
	struct queue *queue = rig_new_queue(NULL);
	struct interval *seen = rig_alloc(sizeof(*seen));

	gpu_queue_map(queue->gpu, &queue->mqd, &(struct gpu_slot){ 3, 5, 9 });
	rig_wait(LAUNCH(queue, "stay", seen));
	CHECK(rig_place(seen).pipe == 3 && rig_place(seen).hqd == 5 && rig_place(seen).vmid == 9);
	CHECK_EQ(gpu_queue_state(queue->gpu).slot.vmid, 9);
	CHECK(gpu_queue_state(gpu_hqd_queue(rig.gpu, 3, 5)).owner == queue);
}

static void waves_survive_an_unmap_and_move(void)
{
	rig_start(MI210, NULL);
	hold(1, 1, true);
	rig_run(2 * MS);
	CHECK_EQ(gpu_queue_state(held.queues[0]->gpu).waves, 1);
	gpu_queue_unmap(held.queues[0]->gpu);
	CHECK_EQ(gpu_queue_state(held.queues[0]->gpu).waves, 0);
	rig_queue(NULL);
	rig_run(3 * MS);
	rig_map(held.queues[0]);
	CHECK_EQ(summarise().gaps, 1);
	const struct interval *seen = held.logs[0]->intervals;

	CHECK(seen[1].first - seen[0].last >= TICKS(3 * MS));
	CHECK(rig_place(&seen[0]).pipe == 0 && rig_place(&seen[1]).pipe == 1);
}

/* A step that stops short of the host leaves some waves a little ahead of the rest. */
static void a_new_runlist_puts_no_two_queues_on_one_hqd(void)
{
	rig_start(MI300X, NULL);
	hold(4, 4, true);
	rig_run(MS);
	for (unsigned round = 1; round < 16; round++) {
		rig.now_ns += 2 * MS;
		CHECK(gpu_step(rig.gpu, rig.now_ns) < rig.now_ns);
		for (unsigned i = 0; i < held.count; i++)
			gpu_queue_unmap(held.queues[i]->gpu);
		for (unsigned i = 0; i < held.count; i++)
			rig_map(held.queues[(i + round) % held.count]);
	}
	CHECK(summarise().gaps >= 16);
}

static void a_short_save_area_faults_when_waves_are_saved(void)
{
	rig_start(MI210, NULL);
	struct queue *queue = rig_new_queue(NULL);

	queue->mqd.save_area_va = rig_va(rig_alloc(4096));
	queue->mqd.save_area_bytes = 8192;
	rig_map(queue);
	rig_wait(LAUNCH(queue, "work"));
	rig_map(queue);
	CHECK_EQ(rig.faults, 0);
	LAUNCH(queue, "stay", rig_alloc(4096), TICKS(5 * MS));
	rig_run(MS);
	gpu_queue_unmap(queue->gpu);
	CHECK_EQ(rig.fault_va, queue->mqd.save_area_va + 8191);
}

static void without_cwsr_waves_finish_first_or_reset_the_gpu(void)
{
	for (int too_long = 0; too_long < 2; too_long++) {
		rig_start(RX9070XT, &(struct gpu_quirks){ .no_cwsr = true,
							  .preemption_timeout_ns =
								  (too_long ? 5 : 10) * MS });
		hold(1, 5, true);
		if (!too_long)
			CHECK_EQ(summarise().gaps, 0);
		rig_run(30 * MS);
		CHECK_EQ(rig.resets, too_long);
		CHECK_EQ(held.signals[4][VALUE], too_long);
	}
}

/* A host that stalls and stutters at random gets the very logs of one that is always on time. */
static void the_hosts_pace_changes_nothing(void)
{
	static struct log expected[16];
	uint64_t seed = 1;

	for (int round = 0; round < 4; round++) {
		rig_start(RX7900XTX, NULL);
		hold(4, 4, true);
		gpu_step(rig.gpu, rig.now_ns);
		while (round && held.signals[15][VALUE]) {
			rig.now_ns += check_random(&seed) % (US << (4 * round + 2));
			gpu_step(rig.gpu, rig.now_ns);
			for (unsigned i = 0; i < held.count; i++)
				CHECK(!covering(held.logs[i], gpu_clock(rig.gpu, rig.now_ns) + 2));
		}
		finish();
		for (unsigned i = 0; i < held.count; i++) {
			if (!round)
				expected[i] = *held.logs[i];
			CHECK(!memcmp(&expected[i], held.logs[i], sizeof(expected[i])));
		}
	}
}

/* Whatever is mapped, unmapped and destroyed meanwhile, each group of a survivor runs once. */
static void churn_loses_no_work(void)
{
	enum { QUEUES = 12, GROUPS = 40 };

	for (uint64_t round = 0, seed = 7; round < 16; round++) {
		struct gpu_quirks quirks = { .hqd_by_queue_id = round & 1,
					     .one_process_at_a_time = round & 2,
					     .no_cwsr = round & 4 };
		struct interval *seen[QUEUES];

		rig_start(round & 8 ? RX6600XT : RX9070XT, &quirks);
		struct gpu_process *processes[] = { rig.process, rig_process(), rig_process() };

		for (unsigned step = 0; step < 300; step++) {
			unsigned i = step < QUEUES ? step : check_random(&seed) % QUEUES;
			unsigned action = step < QUEUES ? 0 : check_random(&seed) % 6;

			if (action == 0) {
				gpu_queue_destroy(step < QUEUES ? NULL : held.queues[i]->gpu);
				held.queues[i] = rig_new_queue(processes[i % 3]);
				held.queues[i]->mqd.queue_id = i / 3;
				seen[i] = rig_alloc(GROUPS * sizeof(*seen[i]));
				held.signals[i] =
					LAUNCH(held.queues[i], "stay", seen[i], TICKS(60 * US),
					       GROUPS, .lds_bytes = 65536);
			}
			held.queues[i]->mqd.cu_mask[0][0] = step % 2 ? 3 : 0;
			action == 1 ? gpu_queue_unmap(held.queues[i]->gpu)
				    : rig_map(held.queues[i]);
			rig_run(check_random(&seed) % (100 * US));
		}
		for (unsigned i = 0; i < QUEUES; i++)
			rig_map(held.queues[i]);
		for (unsigned i = 0; i < QUEUES; i++) {
			rig_wait(held.signals[i]);
			for (unsigned group = 0; group < GROUPS; group++)
				CHECK_EQ(seen[i][group].visits, 1);
		}
	}
}

CHECK_MAIN(CASE(hqds_are_dealt_round_the_pipes), CASE(the_knee_is_at_the_hqd_count),
	   CASE(the_knee_is_at_the_vmid_count), CASE(surplus_queues_alternate_each_millisecond),
	   CASE(ids_matter_only_under_the_quirk), CASE(one_process_at_a_time_keeps_its_hqds),
	   CASE(the_driver_may_choose_the_slot), CASE(waves_survive_an_unmap_and_move),
	   CASE(a_new_runlist_puts_no_two_queues_on_one_hqd),
	   CASE(a_short_save_area_faults_when_waves_are_saved),
	   CASE(without_cwsr_waves_finish_first_or_reset_the_gpu),
	   CASE(the_hosts_pace_changes_nothing), CASE(churn_loses_no_work))
