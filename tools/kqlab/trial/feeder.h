/* In a worker: keeps one queue supplied as its load asks, and logs each dispatch. */
#ifndef KQLAB_FEEDER_H
#define KQLAB_FEEDER_H

#include "trial.h"

struct feeder {
	struct worker *worker;
	struct agreement *agreement;
	uint32_t index; /* among the worker's queues */
	const struct load *load;
	struct lane *lane;
	struct workload workload;
	uint32_t depth;		/* submissions that may be outstanding */
	bool hungry;		/* its latest step refilled over a quarter of the ring */
	uint32_t restarts;	/* of the window, because this ring was empty */
	uint32_t dry_submits;	/* dispatches that found it so */
	uint32_t restarted_at;	/* the latest dispatch that found it so */
	uint64_t progress_ns;	/* when it was last known not to be stuck */
	uint64_t horizon_ticks; /* as it was then */
};

/* These return a status. */
int feeder_prepare(struct feeder *feeder, struct worker *worker, const struct trial *trial,
		   uint32_t index);
/* Logs what has finished, and submits what is due. */
int feeder_step(struct feeder *feeder);
/* Once the window has closed: logs the last of it, and checks a counted load's results. */
int feeder_finish(struct feeder *feeder);

/* When its next dispatch is due, or UINT64_MAX if it is not waiting for a time. */
uint64_t feeder_next_release_ns(const struct feeder *feeder);
/* The GPU's clock now. Returns a status. */
int read_ticks(struct worker *worker, uint64_t *ticks);

#endif
