/* Signals that the caller owns, and the barriers that wait for them and fire them. */
#include <stdlib.h>

#include "error.h"
#include "event.h"
#include "ring.h"
#include "sdma.h"

struct kq_signal {
	struct kqi_object object;
	struct aql_signal *shared;
	uint32_t event;
	/* Firing subtracts 1 and a barrier waits for exactly 0, so a second firing would hang it.
	 * This field's address also stands for the signal in the slot that will fire it. */
	bool claimed;
};

static int free_signal(struct kq_device *device, struct kq_signal *signal)
{
	int err = kqi_event_destroy(signal->event);

	pthread_mutex_lock(&device->lock);
	kqi_pool_give_back(&device->signal_pool, signal->shared);
	pthread_mutex_unlock(&device->lock);
	free(signal);
	return err;
}

static int release_signal(struct kqi_object *object)
{
	kqi_object_remove(object);
	return free_signal(object->device, (struct kq_signal *)object);
}

int kq_signal_create(struct kq_device *device, const struct kq_signal_opts *theirs,
		     struct kq_signal **created)
{
	static const char action[] = "create signal";
	struct kq_signal_opts opts;
	struct kq_signal *signal;
	void *shared = NULL;
	int err = kqi_device_check_create(device, created, action);

	err = err ?: kqi_read_options(&opts, sizeof(opts), theirs, 0, action);
	if (err)
		return err;
	signal = calloc(1, sizeof(*signal));
	if (!signal)
		return fail_no_memory(action);
	pthread_mutex_lock(&device->lock);
	err = kqi_pool_take(&device->signal_pool, device->gpu, sizeof(*signal->shared), &shared);
	pthread_mutex_unlock(&device->lock);
	signal->shared = shared;
	err = err ?: kqi_event_create(&signal->event);
	if (err) {
		kqi_prefix_error(action);
		QUIETLY(free_signal(device, signal));
		return err;
	}
	*signal->shared = kqi_event_signal(signal->event);
	signal->shared->value = 1;
	kqi_object_add(device, &signal->object, KQI_SIGNAL, release_signal);
	*created = signal;
	return 0;
}

static int check_idle(struct kq_signal *signal, const char *action)
{
	int err = kqi_object_check(signal, action);

	err = err ?: kqi_check_not_in_flight(signal->object.device, signal, action);
	if (!err && !aql_signal_fired(signal->shared))
		err = kqi_check_not_in_flight(signal->object.device, &signal->claimed, action);
	return err;
}

int kq_signal_destroy(struct kq_signal *signal)
{
	return signal ? check_idle(signal, "destroy signal") ?: release_signal(&signal->object) : 0;
}

int kq_signal_reset(struct kq_signal *signal)
{
	int err = check_idle(signal, "reset signal");

	if (err)
		return err;
	store_release(&signal->shared->value, 1);
	store_release(&signal->claimed, false);
	return 0;
}

static int claim(struct kq_signal *signal, const char *action)
{
	if (__atomic_exchange_n(&signal->claimed, true, __ATOMIC_ACQ_REL))
		return fail(-EALREADY,
			    "%s: the signal has fired, or a barrier will fire it; reset it first",
			    action);
	return 0;
}

int kq_signal_fire(struct kq_signal *signal)
{
	static const char action[] = "fire signal";
	int err = kqi_object_check(signal, action) ?: claim(signal, action);

	if (err)
		return err;
	store_release(&signal->shared->value, 0);
	return kqi_event_raise(signal->event);
}

static int check_fired(void *shared)
{
	return aql_signal_fired(shared);
}

int kq_signal_wait(struct kq_signal *signal, uint64_t timeout_ns)
{
	static const char action[] = "wait for signal";
	int err = kqi_object_check(signal, action);

	if (err)
		return err;
	err = kqi_event_wait(&(struct kqi_wait){ signal->object.device->gpu, signal->event,
						 KQI_BRIEF_SPIN_NS, timeout_ns, check_fired,
						 signal->shared });
	if (err && load_acquire(&signal->object.device->gpu->faulted))
		return kqi_explain_fault(signal->object.device, action);
	if (err == -ETIMEDOUT)
		return fail(err, "%s: it has not fired after %" PRIu64 " ms; %s", action,
			    timeout_ns / NS_PER_MS,
			    load_relaxed(&signal->claimed) ? "its barrier is still waiting"
							   : "no barrier is going to fire it");
	return err;
}

static void send_wait(struct kq_queue *queue, const struct kq_signal *signal)
{
	const struct aql_signal *shared = signal ? signal->shared : NULL;

	if (kqi_is_sdma(queue))
		kqi_sdma_wait(queue, shared, signal);
	else
		ring_send_copy(queue,
			       &(struct aql_packet){ .header = AQL_BARRIER_HEADER,
						     .body.barrier.waits_for = gpu_addr(shared) },
			       signal);
}

/* A packet has one completion signal, so a second packet carries the ticket's. */
static void send_fire(struct kq_queue *queue, const struct kq_signal *signal)
{
	uint64_t first = queue->issued & queue->slot_mask, second = (first + 1) & queue->slot_mask;

	if (kqi_is_sdma(queue)) {
		kqi_sdma_fire(queue, signal->shared, &signal->claimed);
		return;
	}
	queue->packets[first] = (struct aql_packet){ .header = AQL_TYPE_INVALID,
						     .signal = gpu_addr(signal->shared) };
	queue->packets[second] = (struct aql_packet){ .header = AQL_BARRIER_HEADER,
						      .signal = ring_arm_signal(queue, second) };
	store_relaxed(&queue->users[first], &signal->claimed);
	store_relaxed(&queue->slots[first].covered, 1);
	store_relaxed(&queue->users[second], NULL);
	ring_publish(queue, &queue->packets[first], AQL_BARRIER_HEADER, queue->issued + 2);
}

static int check_barrier(struct kq_queue *queue, const struct kq_barrier_opts *opts,
			 const char *action)
{
	const struct kq_device *device = queue->object.device;
	int err = opts->after ? kqi_object_check_owner(opts->after, device, action) : 0;

	if (!err && opts->fire && opts->fire == opts->after)
		return fail(-EDEADLK, "%s: it would wait for the signal that it fires; use two",
			    action);
	return err || !opts->fire ? err : kqi_object_check_owner(opts->fire, device, action);
}

/* Waiting and firing are apart, so that `after` is free by the time `fire` is seen. */
int kq_queue_barrier(struct kq_queue *queue, const struct kq_barrier_opts *theirs, uint64_t *ticket)
{
	static const char action[] = "barrier";
	struct kq_barrier_opts opts;
	struct kqi_need need = { .sdma_bytes = 2 * kqi_sdma_ring_bytes(0) };
	bool waits;
	int err = kqi_object_check(queue, action);

	err = err ?: kqi_read_options(&opts, sizeof(opts), theirs, 0, action);
	err = err ?: check_barrier(queue, &opts, action);
	if (err)
		return err;
	waits = opts.after || !opts.fire;
	need.slots = waits + (opts.fire ? 2u : 0u);
	err = kqi_queue_admit(queue, &need, action);
	if (!err && opts.fire)
		err = claim(opts.fire, action);
	if (err)
		return err;
	if (waits)
		send_wait(queue, opts.after);
	if (opts.fire)
		send_fire(queue, opts.fire);
	kqi_queue_report(queue, (struct kqi_news){ .kind = KQI_NEWS_BARRIER });
	if (ticket)
		*ticket = queue->issued;
	return 0;
}
