#include "check.h"
#include "stats.h"

#include <math.h>

/* The ranks in published tables of distribution-free 95% intervals for a median. */
static void interval_ranks_match_the_tables(void)
{
	static const int rows[][3] = { { 6, 1, 6 },   { 8, 1, 8 },    { 9, 2, 8 },    { 10, 2, 9 },
				       { 20, 6, 15 }, { 50, 18, 33 }, { 100, 40, 61 } };
	double values[100];

	for (size_t row = 0; row < sizeof(rows) / sizeof(*rows); row++) {
		int count = rows[row][0];
		struct estimate found;

		for (int i = 0; i < count; i++)
			values[i] = count - i;
		found = stats_estimate(values, count);
		CHECK_EQ(2 * found.median, count + 1);
		CHECK_EQ(found.low, rows[row][1]);
		CHECK_EQ(found.high, rows[row][2]);
	}
}

static void intervals_cover_a_skewed_median_as_often_as_stated(void)
{
	enum { TRIALS = 20000 };
	uint64_t seed = 1;
	double values[24];

	for (size_t count = 2; count <= 24; count += 4) {
		int covered = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			struct estimate found;

			for (size_t i = 0; i < count; i++) /* exponential, so the median is ln 2 */
				values[i] = -log((double)check_random(&seed) / 0x1p64);
			found = stats_estimate(values, count);
			covered += found.low <= M_LN2 && M_LN2 <= found.high;
		}
		CHECK(fabs((double)covered / TRIALS - stats_confidence(count)) < 0.012);
		CHECK(count < 6 || stats_confidence(count) >= 0.95);
	}
}

static void unknown_samples_are_left_out(void)
{
	double some[] = { NAN, 3, NAN, 1, 2 }, none[] = { NAN };

	CHECK_EQ(stats_estimate(some, 5).median, 2);
	CHECK(isnan(stats_estimate(none, 1).median));
	CHECK(isnan(stats_percentile(none, 1, 50)));
}

static void percentiles_go_by_nearest_rank(void)
{
	double values[] = { 50, 15, 40, 20, 35 };

	CHECK_EQ(stats_percentile(values, 5, 0), 15);
	CHECK_EQ(stats_percentile(values, 5, 40), 20);
	CHECK_EQ(stats_percentile(values, 5, 41), 35);
	CHECK_EQ(stats_percentile(values, 5, 99), 50);
}

static void shuffles_are_fair_permutations(void)
{
	enum { COUNT = 5, ROUNDS = 20000 };
	int places[COUNT][COUNT] = { 0 };
	uint64_t seed = 7;

	for (int round = 0; round < ROUNDS; round++) {
		size_t order[COUNT] = { 0 };
		unsigned seen = 0;

		stats_shuffle(order, COUNT, &seed);
		for (int i = 0; i < COUNT; i++) {
			seen |= 1U << order[i];
			places[i][order[i]]++;
		}
		CHECK_EQ(seen, (1 << COUNT) - 1);
	}
	for (int place = 0; place < COUNT; place++)
		for (int item = 0; item < COUNT; item++)
			CHECK(fabs(places[place][item] * (double)COUNT / ROUNDS - 1) < 0.06);
}

CHECK_MAIN(CASE(interval_ranks_match_the_tables),
	   CASE(intervals_cover_a_skewed_median_as_often_as_stated),
	   CASE(unknown_samples_are_left_out), CASE(percentiles_go_by_nearest_rank),
	   CASE(shuffles_are_fair_permutations))
