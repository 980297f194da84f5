/* One run of kqdispatch: what was asked, and what each step found. */
#ifndef KQDISPATCH_JOB_H
#define KQDISPATCH_JOB_H

#include "options.h"

enum { FINDING_BYTES = 256 };

struct span {
	uint64_t start_ns, end_ns;
};

/* What a worker found for one queue. */
struct outcome {
	uint64_t total_ns, shortest_ns, longest_ns; /* of its kernels, on the GPU */
	uint64_t implausible;			    /* timings */
	uint64_t span_count;
	char wrong_result[FINDING_BYTES]; /* empty unless a built-in kernel's was */
	bool compared;			  /* there were replays, and buffers to compare */
	uint32_t differing_replays;
	char first_difference[FINDING_BYTES];
};

enum agreement { DEBUGFS_UNREAD, DEBUGFS_AGREES, DEBUGFS_NOT_RESIDENT, DEBUGFS_DIFFERS };

struct debugfs_view {
	enum agreement agreement;
	uint32_t sample_count;
	struct kq_placement samples[XCC_LIMIT];
};

struct sentences {
	size_t count;
	char **texts;
};

struct job {
	struct options options;
	struct device device;
	struct queue_plan *queues;
	uint32_t queue_count;
	struct workload_spec spec;
	struct user_kernel user;
	struct run run;

	/* Shared with the workers. */
	struct outcome *outcomes;
	struct span *spans; /* spans_per_queue for each queue, if there is a trace */
	uint64_t spans_per_queue;
	char *outputs[USER_ARG_LIMIT]; /* the buffers to save, from the first queue that runs */

	struct debugfs_view *debugfs; /* for each queue, or NULL */
	char *debugfs_error;
	struct sentences failures, warnings;
};

/* work.c */
void work_allocate(struct job *job);
void work_free(struct job *job);
worker_phase work_phase;
int work_save_outputs(const struct job *job);
int work_save_trace(const struct job *job);

/* feed.c: dispatches each of the worker's workloads as often as asked, all queues side by side. */
int feed_queues(struct worker *worker, struct job *job, const struct workload *workloads);

/* replay.c: does that several times from one state. */
int replay_queues(struct worker *worker, struct job *job, struct workload *workloads);

/* debugfs.c */
int debugfs_check_access(void);
void debugfs_read(void *job);
void debugfs_compare(struct job *job);
const char *agreement_name(enum agreement agreement);

/* checks.c: fills job->failures and job->warnings. */
void check_job(struct job *job);
void sentences_free(struct sentences *sentences);

/* report_table.c and report_json.c */
void report_table(const struct job *job);
void report_json(const struct job *job);

static inline bool job_is_parked(const struct job *job, uint32_t queue)
{
	return !job->queues[queue].percentage;
}

static inline const char *job_kernel_name(const struct job *job)
{
	return job->spec.user ? job->user.name : job->options.kernel;
}

#endif
