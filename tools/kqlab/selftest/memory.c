/* Code loading, LDS, scratch, VRAM and the copy engine. What a worker makes ends with it. */
#include "check.h"

#include "kernels/selftest.h"

enum { FIRST_MARK = 1, SECOND_MARK = 2, RELOADS = 4 }; /* the marks are as in meson.build */
#define BUFFER_BYTES (SELFTEST_ITEMS * sizeof(uint32_t))

/* Written by the build, from kernels/selftest.c. */
const void *selftest_code_1(const char *target, size_t *bytes);
const void *selftest_code_2(const char *target, size_t *bytes);

struct host_words {
	struct kq_buffer *buffer;
	uint32_t *words;
};

static int make_host_words(struct worker *worker, struct host_words *host)
{
	int err = kq_buffer_create(worker->device, BUFFER_BYTES, KQ_MEM_HOST, NULL, &host->buffer);

	return err ? err : kq_buffer_get_cpu_pointer(host->buffer, (void **)&host->words);
}

/* Loads the module with that mark, runs one group of a kernel, and unloads it. Returns -errno. */
static int run_kernel(struct worker *worker, uint32_t mark, const char *name, struct host_words out)
{
	uint64_t address = kq_buffer_gpu_addr(out.buffer);
	size_t bytes = 0;
	const void *image = (mark == FIRST_MARK ? selftest_code_1
						: selftest_code_2)(worker->info.target, &bytes);
	struct kq_module *module = NULL;
	struct kq_kernel *kernel = NULL;
	int err = kq_module_load(worker->device, image, bytes, NULL, &module);

	if (!err)
		err = kq_module_find_kernel(module, name, &kernel);
	if (!err)
		err = kq_queue_dispatch(worker->queues[0], kernel,
					KQ_OPTS(kq_dispatch_opts, .grid_items = { SELFTEST_ITEMS },
						.group_items = { SELFTEST_ITEMS }, .args = &address,
						.args_bytes = sizeof(address)),
					NULL);
	if (!err)
		err = kq_queue_drain(worker->queues[0], worker->timeout_ns);
	return err ? err : kq_module_destroy(module);
}

static int reload_code(struct worker *worker, void *exam)
{
	struct host_words out;
	int err = make_host_words(worker, &out);
	uint32_t stale = 0;

	for (uint32_t i = 0; i < RELOADS && !err; i++) {
		uint32_t mark = i % 2 ? SECOND_MARK : FIRST_MARK;

		err = run_kernel(worker, mark, "mark", out);
		stale += out.words[0] != mark;
	}
	return err ? worker_check(worker, err)
		   : exam_grade(exam, !stale, GRADE_FAIL, "%u of %d loads ran stale code", stale,
				RELOADS);
}

static int grade_words(struct worker *worker, struct exam *exam, int err, struct host_words out)
{
	uint32_t right = 0;

	if (err)
		return worker_check(worker, err);
	for (uint32_t i = 0; i < SELFTEST_ITEMS; i++)
		right += out.words[i] == selftest_word(i);
	return exam_grade(exam, right == SELFTEST_ITEMS, GRADE_FAIL, "%u of %u words are right",
			  right, SELFTEST_ITEMS);
}

static int check_kernel(struct worker *worker, struct exam *exam, const char *name)
{
	struct host_words out = { 0 };
	int err = make_host_words(worker, &out);

	return grade_words(worker, exam, err ? err : run_kernel(worker, FIRST_MARK, name, out),
			   out);
}

static int use_lds(struct worker *worker, void *exam)
{
	return check_kernel(worker, exam, "lds");
}

static int use_scratch(struct worker *worker, void *exam)
{
	return check_kernel(worker, exam, "scratch");
}

/* One queue copies to VRAM, and a signal holds the compute queue's copy back until it has. */
static int relay(struct worker *worker, struct kq_queue *uploader, struct host_words in,
		 struct host_words out)
{
	struct kq_queue *downloader = worker->queues[0];
	struct kq_signal *uploaded = NULL;
	struct kq_buffer *vram = NULL;
	int err = kq_buffer_create(worker->device, BUFFER_BYTES, KQ_MEM_VRAM, NULL, &vram);

	if (!err)
		err = kq_signal_create(worker->device, NULL, &uploaded);
	if (!err)
		err = kq_queue_copy(uploader, vram, 0, in.buffer, 0, BUFFER_BYTES, NULL);
	if (!err)
		err = kq_queue_barrier(uploader, KQ_OPTS(kq_barrier_opts, .fire = uploaded), NULL);
	if (!err)
		err = kq_queue_barrier(downloader, KQ_OPTS(kq_barrier_opts, .after = uploaded),
				       NULL);
	if (!err)
		err = kq_queue_copy(downloader, out.buffer, 0, vram, 0, BUFFER_BYTES, NULL);
	return err ? err : kq_queue_drain(downloader, worker->timeout_ns);
}

static int check_relay(struct worker *worker, struct exam *exam, struct kq_queue *uploader)
{
	struct host_words in = { 0 }, out = { 0 };
	int err = make_host_words(worker, &in);

	for (uint32_t i = 0; i < SELFTEST_ITEMS && !err; i++)
		in.words[i] = selftest_word(i);
	if (!err)
		err = make_host_words(worker, &out);
	return grade_words(worker, exam, err ? err : relay(worker, uploader, in, out), out);
}

static int use_vram(struct worker *worker, void *exam)
{
	return check_relay(worker, exam, worker->queues[0]);
}

static int use_copy_engine(struct worker *worker, void *exam)
{
	struct kq_queue *sdma;
	int err = kq_queue_create(worker->device, KQ_PRIORITY_NORMAL, 100,
				  KQ_OPTS(kq_queue_opts, .flags = KQ_QUEUE_SDMA), &sdma);

	return err ? worker_check(worker, err) : check_relay(worker, exam, sdma);
}

const struct check memory_checks[] = {
	{ "instruction cache", "libkq's flush makes the GPU forget a module that was replaced.",
	  .in_worker = reload_code },
	{ "LDS", "The LDS aperture is where the queue descriptor says.", .in_worker = use_lds },
	{ "scratch", "Firmware takes libkq's scratch memory, and each work-item gets its own.",
	  .in_worker = use_scratch },
	{ "VRAM", "Kernels copy to and from GPU-only memory.", .in_worker = use_vram },
	{ "copy engine", "An SDMA queue copies, and its signal releases a compute queue.",
	  .in_worker = use_copy_engine },
	{ 0 },
};
