#include "context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "error.h"

const char *kq_version(void)
{
	return KQ_BUILD_VERSION;
}

int kqi_context_check(const struct kq_context *context, const char *action)
{
	return context ? kqi_process_check(context->incarnation, action)
		       : fail_null(action, "the context");
}

void kqi_log(const struct kq_context *context, uint32_t level, const char *format, ...)
{
	char message[256];
	va_list args;

	if (!context->opts.log)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	context->opts.log(context->opts.log_user, level, message);
}

int kq_open(const struct kq_open_opts *theirs, struct kq_context **opened)
{
	struct kq_context *context;
	struct kq_open_opts opts;
	int err = kqi_read_options(&opts, sizeof(opts), theirs, 0, "open");

	if (!opened)
		return fail_null("open", "the result pointer");
	err = err ?: kqi_process_start();
	if (err)
		return err;
	context = calloc(1, sizeof(*context));
	if (!context)
		return fail_no_memory("open");
	err = kqi_topology_open(&context->topology, opts.topology_dir);
	if (err) {
		free(context);
		return err;
	}
	context->incarnation = kqi_process->incarnation;
	context->opts = opts;
	pthread_mutex_init(&context->lock, NULL);
	*opened = context;
	return 0;
}

int kq_close(struct kq_context *context)
{
	int err = context ? kqi_context_check(context, "close") : 0;

	if (!context || err)
		return err;
	while (!LIST_EMPTY(&context->devices))
		TEAR_DOWN(err, kq_device_close(LIST_FIRST(&context->devices)));
	kqi_topology_close(&context->topology);
	pthread_mutex_destroy(&context->lock);
	free(context);
	return err;
}

int kq_device_count(struct kq_context *context, uint32_t *count)
{
	int err = kqi_context_check(context, "count devices");

	if (err)
		return err;
	if (!count)
		return fail_null("count devices", "the result pointer");
	pthread_mutex_lock(&context->lock);
	err = kqi_topology_count(&context->topology, count);
	pthread_mutex_unlock(&context->lock);
	return err;
}
