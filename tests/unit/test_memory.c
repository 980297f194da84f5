/* Buffers, copies and the signals that order them. */
#include "fixture.h"

static const uint32_t engines[] = { 0, KQ_QUEUE_SDMA };

static void vram_is_gpu_only_on_every_gpu(void)
{
	RESULT(kq_buffer_info, info);
	struct kq_buffer *vram;
	void *pointer = NULL;
	char byte;

	fixture_open();
	vram = new_buffer(100, KQ_MEM_VRAM, "weights");
	OK(kq_buffer_get_info(vram, &info));
	CHECK(info.flags == 0 && info.bytes == 100);
	FAILS(kq_buffer_get_cpu_pointer(vram, &pointer), EPERM, "weights is GPU-only");
	FAILS(kq_buffer_read(vram, 0, &byte, 1, NULL, 0), EPERM, "pass a queue");
	CHECK(!pointer);
	OK(kq_buffer_get_info(new_buffer(1, KQ_MEM_HOST, NULL), &info));
	CHECK_EQ(info.flags, KQ_BUFFER_CPU_VISIBLE);
}

static void bad_requests_are_refused(void)
{
	struct kq_buffer *a, *b;
	struct kq_queue *queue;

	fixture_open();
	FAILS(kq_buffer_create(gpu.device, 0, KQ_MEM_HOST, NULL, &a), EINVAL, "0 bytes");
	FAILS(kq_buffer_create(gpu.device, 1, 0, NULL, &a), EINVAL, "KQ_MEM_HOST");
	FAILS(kq_buffer_create(gpu.device, UINT64_MAX, KQ_MEM_HOST, NULL, &a), ENOMEM,
	      "18446744073709551615");
	FAILS(kq_buffer_create(gpu.device, 2 * gpu.info.vram_bytes, KQ_MEM_VRAM, NULL, &a), ENOMEM,
	      "VRAM");
	queue = new_queue(0, 0);
	a = new_buffer(100, KQ_MEM_HOST, "a");
	b = new_buffer(200, KQ_MEM_VRAM, "b");
	FAILS(kq_queue_copy(queue, a, 0, b, 0, 101, NULL), ERANGE, "buffer a, which has 100");
	FAILS(kq_queue_copy(queue, a, 0, b, 150, 51, NULL), ERANGE, "buffer b, which has 200");
	FAILS(kq_queue_copy(queue, a, UINT64_MAX, b, 0, 2, NULL), ERANGE, "overrun");
	FAILS(kq_queue_copy(queue, a, 0, b, 0, 0, NULL), EINVAL, "nothing");
	FAILS(kq_queue_copy(queue, b, 0, b, 49, 50, NULL), EINVAL, "overlap");
	FAILS(kq_queue_fill(queue, a, 2, 0, 4, NULL), EINVAL, "multiples of 4");
	FAILS(kq_buffer_write(a, 100, "x", 1, NULL, 0), ERANGE, "overrun");
}

enum { BUFFERS = 4, BYTES = 40000 };

static void random_move(struct kq_queue *queue, struct kq_buffer **buffers, uint8_t (*model)[BYTES],
			uint64_t *seed)
{
	unsigned to = check_random(seed) % BUFFERS, from = check_random(seed) % BUFFERS;
	uint64_t unit = to == from || check_random(seed) % 2 ? 4 : 1;
	uint64_t bytes =
		(1 + check_random(seed) % (check_random(seed) % 2 ? 40 : BYTES / unit)) * unit;
	uint64_t to_offset = check_random(seed) % (BYTES - bytes + 1) / unit * unit;
	uint64_t from_offset = check_random(seed) % (BYTES - bytes + 1) / unit * unit;
	uint32_t word = check_random(seed);

	if (to != from) {
		OK(kq_queue_copy(queue, buffers[to], to_offset, buffers[from], from_offset, bytes,
				 NULL));
		memcpy(model[to] + to_offset, model[from] + from_offset, bytes);
		return;
	}
	OK(kq_queue_fill(queue, buffers[to], to_offset, word, bytes, NULL));
	for (uint64_t i = 0; i < bytes; i += 4)
		memcpy(model[to] + to_offset + i, &word, 4);
}

static void random_copies_and_fills_match_the_cpu(void)
{
	static uint8_t model[BUFFERS][BYTES], found[BYTES];
	struct kq_buffer *buffers[BUFFERS];
	uint64_t seed = 3;

	fixture_open();
	for (unsigned engine = 0; engine < COUNT_OF(engines); engine++) {
		struct kq_queue *queue = new_queue(engines[engine], 64);

		for (unsigned i = 0; i < BUFFERS; i++) {
			buffers[i] = new_buffer(BYTES, i % 2 ? KQ_MEM_VRAM : KQ_MEM_HOST, NULL);
			for (unsigned at = 0; at < BYTES; at++)
				model[i][at] = check_random(&seed);
			OK(kq_buffer_write(buffers[i], 0, model[i], BYTES, queue, TIMEOUT_NS));
		}
		for (unsigned round = 0; round < 10; round++) {
			for (unsigned i = 0; i < 10; i++)
				random_move(queue, buffers, model, &seed);
			for (unsigned i = 0; i < BUFFERS; i++) {
				OK(kq_buffer_read(buffers[i], 0, found, BYTES, queue, TIMEOUT_NS));
				CHECK(!memcmp(found, model[i], BYTES));
			}
		}
	}
}

/* Past one SDMA packet, and past the staging buffer. */
static void a_long_transfer_is_split(void)
{
	enum { WORDS = (9 << 20) / 4 };
	static uint32_t data[WORDS], found[WORDS];
	struct kq_buffer *vram, *host;
	struct kq_queue *queue;

	fixture_open();
	queue = new_queue(KQ_QUEUE_SDMA, 0);
	vram = new_buffer(sizeof(data), KQ_MEM_VRAM, NULL);
	host = new_buffer(sizeof(data), KQ_MEM_HOST, NULL);
	for (uint32_t i = 0; i < WORDS; i++)
		data[i] = i;
	OK(kq_buffer_write(vram, 0, data, sizeof(data), queue, TIMEOUT_NS));
	OK(kq_queue_copy(queue, host, 0, vram, 0, sizeof(data), NULL));
	OK(kq_queue_fill(queue, vram, 4, 0xabcd, sizeof(data) - 8, NULL));
	OK(kq_buffer_read(vram, 0, found, sizeof(found), queue, TIMEOUT_NS));
	CHECK(!memcmp(words_of(host), data, sizeof(data)));
	for (uint32_t i = 1; i < WORDS - 1; i++)
		data[i] = 0xabcd;
	CHECK(!memcmp(found, data, sizeof(data)));
}

static void one_queue_waits_for_another(void)
{
	for (unsigned pair = 0; pair < 4; pair++) {
		struct kq_signal *gate, *filled, *copied;
		struct kq_queue *first, *second;
		struct kq_buffer *a, *b;

		fixture_open();
		first = new_queue(engines[pair % 2], 0);
		second = new_queue(engines[pair / 2], 0);
		a = new_buffer(64, KQ_MEM_VRAM, NULL);
		b = new_buffer(64, KQ_MEM_HOST, NULL);
		filled = new_signal();
		copied = new_signal();
		gate = hold(first);
		OK(kq_queue_fill(first, a, 0, 5 + pair, 64, NULL));
		OK(kq_queue_barrier(first, KQ_OPTS(kq_barrier_opts, .fire = filled), NULL));
		OK(kq_queue_barrier(second, KQ_OPTS(kq_barrier_opts, .after = filled), NULL));
		OK(kq_queue_copy(second, b, 0, a, 0, 64, NULL));
		OK(kq_queue_barrier(
			second, KQ_OPTS(kq_barrier_opts, .after = filled, .fire = copied), NULL));
		FAILS(kq_signal_wait(copied, BRIEF_NS), ETIMEDOUT, "still waiting");
		FAILS(kq_buffer_destroy(b), EBUSY, "unfinished");
		FAILS(kq_signal_reset(copied), EBUSY, "unfinished");
		OK(kq_signal_fire(gate));
		OK(kq_signal_wait(copied, TIMEOUT_NS));
		CHECK_EQ(words_of(b)[15], 5 + pair);
		OK(kq_buffer_destroy(a));
		OK(kq_signal_destroy(filled));
		OK(kq_signal_destroy(copied));
	}
}

static void a_signal_fires_once_until_reset(void)
{
	struct kq_signal *signal;
	struct kq_queue *queue;

	fixture_open();
	queue = new_queue(0, 0);
	signal = new_signal();
	FAILS(kq_signal_wait(signal, 0), ETIMEDOUT, "no barrier");
	FAILS(kq_queue_barrier(queue, KQ_OPTS(kq_barrier_opts, .after = signal, .fire = signal),
			       NULL),
	      EDEADLK, "two");
	for (unsigned round = 0; round < 3; round++) {
		OK(kq_queue_barrier(queue, KQ_OPTS(kq_barrier_opts, .fire = signal), NULL));
		FAILS(kq_queue_barrier(queue, KQ_OPTS(kq_barrier_opts, .fire = signal), NULL),
		      EALREADY, "reset");
		FAILS(kq_signal_fire(signal), EALREADY, "reset");
		OK(kq_signal_wait(signal, TIMEOUT_NS));
		OK(kq_signal_reset(signal));
		FAILS(kq_signal_wait(signal, 0), ETIMEDOUT, "no barrier");
	}
}

static void the_copy_engine_gives_timings(void)
{
	RESULT(kq_clock, before);
	RESULT(kq_clock, after);
	RESULT(kq_timing, timing);
	struct kq_queue *queue;
	uint64_t ticket;

	fixture_open();
	queue = new_queue(KQ_QUEUE_SDMA, 0);
	OK(kq_device_sync_clock(gpu.device, &before));
	OK(kq_queue_fill(queue, new_buffer(1 << 20, KQ_MEM_VRAM, NULL), 0, 1, 1 << 20, &ticket));
	OK(kq_queue_wait(queue, ticket, TIMEOUT_NS));
	OK(kq_device_sync_clock(gpu.device, &after));
	OK(kq_queue_get_timing(queue, ticket, &timing));
	CHECK(before.ticks <= timing.start_ticks && timing.start_ticks < timing.end_ticks &&
	      timing.end_ticks <= after.ticks);
}

CHECK_MAIN(CASE(vram_is_gpu_only_on_every_gpu), CASE(bad_requests_are_refused),
	   CASE(random_copies_and_fills_match_the_cpu), CASE(a_long_transfer_is_split),
	   CASE(one_queue_waits_for_another), CASE(a_signal_fires_once_until_reset),
	   CASE(the_copy_engine_gives_timings))
