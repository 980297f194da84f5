#include "epoch.h"

#include "error.h"
#include "process.h"

/* In ordinary memory, so that a forked child does not repeat its parent's values. */
static uint64_t latest_value;

int kqi_epoch_create(struct kqi_epoch **created)
{
	struct kqi_epoch *epoch;
	void *page;
	int err = kqi_sys_map_wiped_on_fork(sizeof(*epoch), &page);

	if (err)
		return fail(err, "cannot map a page: %s", kqi_strerror(err));
	*created = epoch = page;
	pthread_mutex_lock(&kqi_process->epoch_lock);
	epoch->value = ++latest_value;
	LIST_INSERT_HEAD(&kqi_process->epochs, epoch, link);
	pthread_mutex_unlock(&kqi_process->epoch_lock);
	return 0;
}

void kqi_epoch_destroy(struct kqi_epoch *epoch)
{
	if (!epoch)
		return;
	pthread_mutex_lock(&kqi_process->epoch_lock);
	LIST_REMOVE(epoch, link);
	pthread_mutex_unlock(&kqi_process->epoch_lock);
	kqi_sys_unmap(epoch, sizeof(*epoch));
}

void kqi_epoch_advance_all(void)
{
	struct kqi_epoch *epoch;

	pthread_mutex_lock(&kqi_process->epoch_lock);
	LIST_FOREACH(epoch, &kqi_process->epochs, link)
		store_release(&epoch->value, ++latest_value);
	pthread_mutex_unlock(&kqi_process->epoch_lock);
}
