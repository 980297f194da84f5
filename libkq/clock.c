/* GPU ticks to host time: the clock's nominal rate, from a recent sample of both clocks. */
#include "device.h"
#include "error.h"

/* Two crystals drift apart by up to 100 ppm, so by 5 us in this time. */
#define SAMPLE_LIFE_NS (50 * NS_PER_MS)

static uint64_t scale(uint64_t value, uint64_t times, uint64_t per)
{
	return (uint64_t)((unsigned __int128)value * times / per);
}

static int sample_locked(struct kq_device *device)
{
	struct kfd_ioctl_get_clock_counters_args args = { .gpu_id = device->info.gpu_id };
	int err = kqi_ioctl(AMDKFD_IOC_GET_CLOCK_COUNTERS, &args);

	if (err)
		return fail(err, "read the GPU's clock: GET_CLOCK_COUNTERS: %s", kqi_strerror(err));
	device->clock.ticks = args.gpu_clock_counter;
	device->clock.host_ns = args.cpu_clock_counter;
	return 0;
}

int kq_device_sync_clock(struct kq_device *device, struct kq_clock *result)
{
	struct kq_clock clock;
	int err = kqi_device_check_create(device, result, "sync clock");

	if (err)
		return err;
	pthread_mutex_lock(&device->lock);
	err = sample_locked(device);
	clock = device->clock;
	pthread_mutex_unlock(&device->lock);
	return err ?: kqi_write_result(result, &clock, sizeof(clock), "sync clock");
}

int kqi_clock_for(struct kq_device *device, uint64_t ticks, struct kq_clock *clock)
{
	int err = 0;

	pthread_mutex_lock(&device->lock);
	if (!device->clock.host_ns || (ticks > device->clock.ticks &&
				       kqi_sys_now_ns() > device->clock.host_ns + SAMPLE_LIFE_NS))
		err = sample_locked(device);
	*clock = device->clock;
	pthread_mutex_unlock(&device->lock);
	return err;
}

uint64_t kqi_clock_to_ns(const struct kq_device *device, const struct kq_clock *clock,
			 uint64_t ticks)
{
	uint64_t before;

	if (ticks >= clock->ticks)
		return clock->host_ns + scale(ticks - clock->ticks, NS_PER_S, device->info.tick_hz);
	before = scale(clock->ticks - ticks, NS_PER_S, device->info.tick_hz);
	return clock->host_ns - MIN(before, clock->host_ns);
}

uint64_t kqi_ns_to_ticks(const struct kq_device *device, uint64_t ns)
{
	return scale(ns, device->info.tick_hz, NS_PER_S);
}
