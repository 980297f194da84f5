#include "job.h"

int replay_queues(struct worker *worker, struct job *job, const struct workload *workloads)
{
	(void)job;
	(void)workloads;
	return worker_fail(worker, STATUS_FAILED, "--replay needs checkpoints, which libkq lacks");
}
