/* The work-group dispatcher: masks, occupancy, pipes and the sharing of a CU. */
#include <string.h>

#include "rig.h"

enum { LDS_BYTES = 65536 };

static unsigned count_cus(struct queue *queue, uint32_t groups, uint64_t stay_ns)
{
	static bool used[GPU_MAX_XCCS][GPU_MAX_SES][GPU_MAX_ARRAYS][GPU_MAX_ARRAY_CUS];
	struct interval *seen = rig_alloc(groups * sizeof(*seen));
	unsigned cus = 0;

	memset(used, 0, sizeof(used));
	rig_wait(LAUNCH(queue, "stay", seen, TICKS(stay_ns), groups, .lds_bytes = LDS_BYTES / 2));
	for (unsigned i = 0; i < groups; i++) {
		struct place at = rig_place(&seen[i]);

		CHECK(rig.shape.cus[at.xcc][at.se][at.array] >> at.cu & 1);
		cus += !used[at.xcc][at.se][at.array][at.cu];
		used[at.xcc][at.se][at.array][at.cu] = true;
	}
	return rig.shape.target < 100000 ? cus : 2 * cus;
}

/* `mask` in the first `ses` engines of the first `xccs` XCCs, and nothing elsewhere. */
static struct queue *masked_queue(unsigned xccs, unsigned ses, uint32_t mask)
{
	struct queue *queue = rig_new_queue(NULL);

	for (unsigned xcc = 0; xcc < GPU_MAX_XCCS; xcc++)
		for (unsigned se = 0; se < GPU_MAX_SES; se++)
			queue->mqd.cu_mask[xcc][se] = xcc < xccs && se < ses ? mask : 0;
	rig_map(queue);
	return queue;
}

static void a_wide_grid_finds_every_cu_and_a_short_one_does_not(void)
{
	static const unsigned cus[CHIPS] = {
		[MI210] = 104, [MI300X] = 304, [RX7900XTX] = 96, [RX6600XT] = 32, [RX9070XT] = 64
	};

	for (enum chip chip = 0; chip < CHIPS; chip++) {
		rig_start(chip, NULL);
		struct queue *queue = rig_queue(NULL);

		CHECK_EQ(count_cus(queue, 4 * cus[chip], 50 * US), cus[chip]);
		if (chip == MI210)
			CHECK(count_cus(queue, 4 * cus[chip], 0) < cus[chip]);
	}
}

/* 156 and 267 are the counts published for masks 0xf and 0x1 on a real gfx942. */
static void an_empty_xcc_runs_unmasked_on_gfx942(void)
{
	rig_start(MI300X, NULL);
	CHECK_EQ(count_cus(masked_queue(8, 1, 1), 4 * 304, 50 * US), 8);
	CHECK_EQ(count_cus(masked_queue(4, 1, 1), 4 * 304, 50 * US), 156);
	CHECK_EQ(count_cus(masked_queue(1, 1, 1), 4 * 304, 50 * US), 267);
	rig_start(MI300X, &(struct gpu_quirks){ .ignore_cu_mask = true });
	CHECK_EQ(count_cus(masked_queue(8, 1, 1), 4 * 304, 50 * US), 304);
}

static void an_empty_mask_stalls_elsewhere_until_it_is_changed(void)
{
	rig_start(MI210, NULL);
	struct queue *queue = masked_queue(0, 0, 0);
	uint64_t *signal = LAUNCH(queue, "work", .groups = 9);

	rig_run(100 * MS);
	CHECK_EQ(signal[VALUE], 1);
	queue->mqd.cu_mask[0][5] = 1;
	rig_map(queue);
	rig_wait(signal);
}

static void mask_bits_step_over_fused_off_cus(void)
{
	rig_start(MI210, NULL);
	CHECK(rig.shape.cus[0][0][0] != 0x1fff);
	CHECK_EQ(count_cus(masked_queue(1, 8, 0x1fff), 4 * 104, 50 * US), 104);
	CHECK_EQ(count_cus(masked_queue(1, 8, 0x1002), 4 * 104, 50 * US), 16);
	rig_start(RX7900XTX, NULL);
	CHECK_EQ(count_cus(masked_queue(1, 4, 0xc0003), 4 * 96, 50 * US), 16);
}

static void shapes_that_do_not_fit_are_refused(void)
{
	struct gpu_shape shape = { .target = 90402, .xccs = 1, .ses = 4, .arrays = 1 };
	const char *error = NULL;

	CHECK(!gpu_shape_fuse(&shape, 41, 10));
	CHECK(gpu_shape_fuse(&shape, 20, 10));
	CHECK_EQ(__builtin_popcount(shape.cus[0][3][0]), 5);
	CHECK(!gpu_create(&shape, &(struct gpu_quirks){ 0 }, &(struct gpu_callbacks){ 0 }, &error));
	CHECK_CONTAINS(error, "pipes");
	shape.target = 80003;
	CHECK(!gpu_create(&shape, &(struct gpu_quirks){ 0 }, &(struct gpu_callbacks){ 0 }, &error));
	CHECK_CONTAINS(error, "target");
}

static void every_group_of_a_random_grid_runs_once(void)
{
	for (uint64_t round = 0, seed = 3; round < 30; round++) {
		uint32_t group[3], grid[3], groups = 1;

		rig_start(round % CHIPS, NULL);
		struct queue *queue = rig_new_queue(NULL);

		queue->mqd.first_xcc = round / CHIPS;
		queue->mqd.cu_mask[0][check_random(&seed) % 2] = 0;
		rig_map(queue);
		for (int i = 0; i < 3; i++) {
			group[i] = 1 + check_random(&seed) % 5;
			grid[i] = 1 + check_random(&seed) % 17;
			groups *= (grid[i] + group[i] - 1) / group[i];
		}
		struct interval *seen = rig_alloc((groups + 1) * sizeof(*seen));
		struct packet packet = rig_packet(&(struct launch){ "stay", seen });

		packet.words[0] |= 3 << 16;
		packet.words[1] = group[0] | group[1] << 16;
		packet.words[2] = group[2];
		memcpy(&packet.words[3], grid, sizeof(grid));
		rig_wait(rig_submit(queue, packet));
		for (unsigned i = 0; i < groups; i++) {
			CHECK_EQ(seen[i].visits, 1);
			CHECK_EQ(rig_place(&seen[i]).xcc,
				 (i + queue->mqd.first_xcc) % rig.shape.xccs);
		}
		CHECK_EQ(seen[groups].visits, 0);
	}
}

static void check_ratio(uint64_t slow_ns, uint64_t fast_ns, double expected)
{
	double ratio = (double)slow_ns / (double)fast_ns;

	if (ratio < 0.9 * expected || ratio > 1.1 * expected)
		check_fail(__FILE__, __LINE__, "the ratio is %.2f, not %.2f", ratio, expected);
	check_pass();
}

static void speed_follows_the_mask_but_not_an_uneven_one(void)
{
	rig_start(MI210, NULL);
	struct queue *uneven = masked_queue(1, 2, 1);

	uneven->mqd.cu_mask[0][1] = 0x7f;
	rig_map(uneven);
	uint64_t one = rig_wait(LAUNCH(masked_queue(1, 1, 1), "work", NULL, 1000, 16));

	check_ratio(one, rig_wait(LAUNCH(masked_queue(1, 1, 0xf), "work", NULL, 1000, 16)), 4);
	check_ratio(one, rig_wait(LAUNCH(masked_queue(1, 8, 1), "work", NULL, 1000, 16)), 8);
	check_ratio(one, rig_wait(LAUNCH(uneven, "work", NULL, 1000, 16)), 2);
}

static void lds_limits_the_groups_on_a_cu(void)
{
	for (enum chip chip = MI210; chip <= RX7900XTX; chip += RX7900XTX) {
		rig_start(chip, NULL);
		struct queue *two_cus = masked_queue(1, 1, 3);
		void *seen = rig_alloc(4096);

		for (unsigned per_cu = 1; per_cu <= 4; per_cu *= 2)
			check_ratio(rig_wait(LAUNCH(two_cus, "stay", seen, TICKS(200 * US), 8,
						    .lds_bytes = LDS_BYTES / per_cu)),
				    200 * US, 4.0 / per_cu);
	}
}

static void an_aggressor_slows_only_the_cus_that_it_shares(void)
{
	for (uint32_t aggressor_mask = 1; aggressor_mask <= 2; aggressor_mask++) {
		rig_start(MI210, NULL);
		struct queue *victim = masked_queue(1, 1, 1);
		uint64_t alone = rig_wait(LAUNCH(victim, "work", NULL, 5000));

		LAUNCH(masked_queue(1, 1, aggressor_mask), "work", NULL, 1ull << 40, 3);
		rig_run(200 * US);
		check_ratio(rig_wait(LAUNCH(victim, "work", NULL, 5000)), alone,
			    aggressor_mask == 1 ? 4 : 1);
	}
}

static void a_crowded_cu_makes_no_false_gap(void)
{
	rig_start(MI210, NULL);
	struct log *log = rig_alloc(sizeof(*log));
	uint64_t *signal = LAUNCH(masked_queue(1, 1, 1), "heartbeat", log, TICKS(3 * MS));

	LAUNCH(masked_queue(1, 1, 1), "work", NULL, 1ull << 40, 100);
	rig_wait(signal);
	CHECK_EQ(log->count, 1);
}

static void a_grid_that_does_not_fit_blocks_its_pipe(void)
{
	rig_start(MI210, NULL);
	struct queue *queues[5] = { masked_queue(1, 1, 1) };

	for (int i = 1; i < 5; i++)
		queues[i] = masked_queue(1, 1, 2);
	LAUNCH(queues[0], "stay", rig_alloc(4096), TICKS(MS), 3, .lds_bytes = LDS_BYTES);
	rig_run(100 * US);
	uint64_t *same_pipe = LAUNCH(queues[4], "work"), *other_pipe = LAUNCH(queues[1], "work");

	rig_wait(same_pipe);
	CHECK(same_pipe[START] > other_pipe[END] + TICKS(1500 * US));
}

static void a_step_is_bounded_however_far_behind(void)
{
	rig_start(MI300X, NULL);
	struct queue *queue = rig_queue(NULL);
	struct packet packet = rig_packet(&(struct launch){ "work", NULL, 1ull << 60 });

	packet.words[0] |= 3 << 16;
	packet.words[3] = packet.words[4] = packet.words[5] = UINT32_MAX;
	rig_submit(queue, packet);
	rig_run(0);
	for (int i = 0; i < 20; i++) {
		rig.now_ns += 1000 * MS;
		CHECK(gpu_step(rig.gpu, rig.now_ns) < rig.now_ns);
	}
	CHECK(gpu_queue_state(queue->gpu).waves > 0);
	gpu_queue_destroy(queue->gpu);
	rig_wait(LAUNCH(rig_queue(NULL), "work"));
}

CHECK_MAIN(CASE(a_wide_grid_finds_every_cu_and_a_short_one_does_not),
	   CASE(an_empty_xcc_runs_unmasked_on_gfx942),
	   CASE(an_empty_mask_stalls_elsewhere_until_it_is_changed),
	   CASE(mask_bits_step_over_fused_off_cus), CASE(shapes_that_do_not_fit_are_refused),
	   CASE(every_group_of_a_random_grid_runs_once),
	   CASE(speed_follows_the_mask_but_not_an_uneven_one), CASE(lds_limits_the_groups_on_a_cu),
	   CASE(an_aggressor_slows_only_the_cus_that_it_shares),
	   CASE(a_crowded_cu_makes_no_false_gap), CASE(a_grid_that_does_not_fit_blocks_its_pipe),
	   CASE(a_step_is_bounded_however_far_behind))
