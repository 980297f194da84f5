/* What the C tests share: an open device with the test kernels, and sizes that can be raised. */
#ifndef ROBUSTNESS_RIG_H
#define ROBUSTNESS_RIG_H

#include <errno.h>
#include <kq.h>
#include <stdbool.h>

#include "check.h"
#include "kernels/kernels.h"

#define NS_PER_MS UINT64_C(1000000)
#define PATIENCE_NS (60000 * NS_PER_MS) /* for what must happen, however busy the machine */
#define BRIEFLY_NS (100 * NS_PER_MS)	/* for what must not */
#define SMALLEST_RING 64u

/* Ends the case with libkq's message if the call fails. */
#define OK(call) ((call) ? check_fail(__FILE__, __LINE__, "%s", kq_last_error()) : (void)0)

struct rig {
	struct kq_context *context;
	struct kq_device *device;
	struct kq_device_info info;
	struct kq_module *module;
	struct kq_kernel *add, *add_wide, *add_with_scratch, *await;
};

/* A tally in a buffer, and what it should come to. */
struct counter {
	struct kq_buffer *buffer;
	struct tally *actual, expected;
	uint64_t addr;
};

/* Generated: the code object of kernels/kernels.c for a target. */
const void *test_kernels(const char *target, size_t *bytes);

/* `full` if KQ_FULL is set. */
uint64_t sized(uint64_t quick, uint64_t full);
/* Prints a figure as a TAP comment. */
void figure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These give libkq's errors, so that any thread may call them. */
int rig_open(struct rig *rig, uint32_t device);
int rig_load(const struct rig *rig, struct kq_module **module);
int rig_queue(const struct rig *rig, uint32_t flags, struct kq_queue **queue);
int counter_create(const struct rig *rig, struct counter *counter);
/* Dispatches `add`, or a kernel with the same arguments. */
int counter_add(struct counter *counter, struct kq_queue *queue, struct kq_kernel *kernel,
		uint64_t value, uint64_t *ticket);
bool counter_is_right(const struct counter *counter);

#define ARGS(value, ...)                                                                           \
	KQ_OPTS(kq_dispatch_opts, .args = &(value), .args_bytes = sizeof(value), __VA_ARGS__)

#endif
