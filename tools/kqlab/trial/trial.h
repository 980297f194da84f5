/* One run of a scenario, and what was recorded. */
#ifndef KQLAB_TRIAL_H
#define KQLAB_TRIAL_H

#include "scenario.h"

#include <stdatomic.h>

struct dispatch_record {
	uint64_t ticket;
	uint64_t release_ns, submit_ns; /* when it was due, and when it was submitted */
	uint64_t seen_ns;		/* when a blocking wait returned */
	uint64_t start_ticks, end_ticks, start_ns, end_ns;
	bool after_idle; /* the ring was empty when it came */
	bool implausible;
};

/* One queue's log, in shared memory. Its worker writes it. */
struct lane {
	struct dispatch_record *records;
	uint32_t capacity, submitted, finished;
	/* A busy ring certainly held work from one of these ticks to the other. */
	_Atomic uint64_t stocked_from, stocked_until;
};

struct event_record {
	uint64_t start_ns, end_ns, start_ticks;
};

struct window {
	uint64_t start_ticks, end_ticks;
};

/* What the workers of a trial agree on, in shared memory. */
struct agreement {
	_Atomic uint64_t origin_ns;	/* release times count from here */
	_Atomic uint64_t horizon_ticks; /* the latest end of any dispatch */
	_Atomic uint64_t hold_ticks;	/* the window lasts until then at least */
	_Atomic uint32_t unfinished;	/* counted loads and events */
	atomic_bool host_too_slow;	/* why the trial failed: no fault of the GPU's */
	atomic_bool closed;
	struct window window; /* written by the worker that closed it */
};

struct trial {
	const struct scenario *scenario;
	struct run run;
	bool refused; /* it failed because the driver would not create a queue */
	struct agreement *agreement;
	struct lane *lanes;
	struct event_record *events;
};

/* Returns a status, whose text is in trial->run.error. Always follow with trial_free(). */
int trial_run(struct trial *trial, const struct scenario *scenario, const struct device *device,
	      uint64_t timeout_ns);
void trial_free(struct trial *trial);
struct run_plan trial_plan(const struct scenario *scenario, const struct device *device,
			   uint64_t timeout_ns);

/* The workers' part: `user` is the trial. */
worker_phase drive_loads;

#endif
