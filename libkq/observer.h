/* The one callback through which an add-on sees what the core does. */
#ifndef KQI_OBSERVER_H
#define KQI_OBSERVER_H

#include "process.h"

enum kqi_news_kind {
	KQI_NEWS_DISPATCH,
	KQI_NEWS_COPY,
	KQI_NEWS_FILL,
	KQI_NEWS_BARRIER,
	KQI_NEWS_FINISHED,     /* up to `ticket`, whose timings are about to be reused */
	KQI_NEWS_QUEUE_ENDING, /* what has not finished never will */
};

/* Each kind sets the fields that apply to it. */
struct kqi_news {
	enum kqi_news_kind kind;
	struct kq_queue *queue;
	uint64_t ticket;   /* 0 for a blocking copy, which is over already */
	uint64_t begin_ns; /* when the caller asked for it */
	struct kq_kernel *kernel;
	const void *args;
	struct kq_buffer *to, *from; /* NULL for ordinary memory */
	uint64_t bytes;
	bool by_cpu;
};

/* addons/profile_env.c: starts the profile that KQ_PROFILE asks for, once in each process. */
int kqi_observe_as_environment_asks(void);

static inline bool kqi_is_observed(void)
{
	return load_acquire(&kqi_process->observer) != NULL;
}

/* Called on the thread that uses the queue, with no lock held. */
static inline void kqi_report(const struct kqi_news *news)
{
	void (*observer)(const struct kqi_news *) = load_acquire(&kqi_process->observer);

	if (observer)
		observer(news);
}

static inline void kqi_set_observer(void (*observer)(const struct kqi_news *))
{
	store_release(&kqi_process->observer, observer);
	kqi_epoch_advance_all();
}

#endif
