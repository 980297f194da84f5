/* What a CU mask selects. The driver deals its bits out over XCCs first, then shader engines, then
 * arrays, and last CUs (or WGPs, two bits each), passing over arrays that have run out. */
#include <amdgpu_drm.h>

#include "device.h"
#include "error.h"

#define BITMAP_ROWS 4u

int kqi_device_query_drm(struct kq_device *device, int render_fd)
{
	const struct kq_device_info *info = &device->info;
	struct kqi_cu_layout layout = { .filled = true, .from_driver = true };
	struct drm_amdgpu_info_device answer = { 0 };
	uint32_t total = 0;
	int err = kqi_sys_query_amdgpu(render_fd, AMDGPU_INFO_DEV_INFO, &answer, sizeof(answer));

	if (err)
		return fail(err, "AMDGPU_INFO_DEV_INFO: %s", kqi_strerror(err));
	if (device->gpu)
		device->info.tick_hz = answer.gpu_counter_freq * UINT64_C(1000);
	for (uint32_t se = 0; se < info->ses_per_xcc; se++)
		for (uint32_t array = 0; array < info->arrays_per_se; array++) {
			uint32_t column =
				array +
				se / BITMAP_ROWS * device->family->generation->cu_bitmap_stride;

			layout.cus[se][array] = (uint8_t)__builtin_popcount(
				answer.cu_bitmap[se % BITMAP_ROWS][column]);
			total += layout.cus[se][array];
		}
	if (total == info->cus / info->xccs)
		device->layout = layout;
	return 0;
}

static void guess_layout(struct kq_device *device)
{
	const struct kq_device_info *info = &device->info;

	for (uint32_t unit = 0; unit < info->cus / info->xccs / info->cus_per_wgp; unit++)
		device->layout.cus[unit % info->ses_per_xcc]
				  [unit / info->ses_per_xcc % info->arrays_per_se] +=
			(uint8_t)info->cus_per_wgp;
	device->layout.filled = true;
}

/* An inspected device asks only now, since opening a render node wakes a sleeping GPU. */
static void fill_layout(struct kq_device *device)
{
	char path[KQI_RENDER_PATH_BYTES];
	struct kqi_file render;

	pthread_mutex_lock(&device->lock);
	if (!device->layout.filled && !device->gpu && device->context->topology.live) {
		kqi_render_path(path, device->info.render_minor);
		if (!kqi_sys_open_device(path, &render)) {
			QUIETLY(kqi_device_query_drm(device, render.fd));
			kqi_sys_close_device(&render);
		}
	}
	if (!device->layout.filled)
		guess_layout(device);
	pthread_mutex_unlock(&device->lock);
}

/* DRM describes only a card's first XCC. Elsewhere, a bit's place is certain only in the rounds
 * that every array takes part in, even if all the fused-off CUs are its own. */
static bool is_assumed(const struct kq_device *device, const struct kq_cu *cu)
{
	const struct kq_device_info *info = &device->info;
	uint32_t slots = info->ses_per_xcc * info->arrays_per_se * info->cus_per_array;
	bool first_partition = !device->family->partitions || !(device->properties.location_id & 7);

	if (device->layout.from_driver && first_partition && cu->xcc == 0)
		return false;
	return cu->cu + (slots - info->cus / info->xccs) >= info->cus_per_array;
}

static struct kq_cu locate(const struct kq_device *device, uint32_t bit)
{
	const struct kq_device_info *info = &device->info;
	uint32_t unit = bit / info->cus_per_wgp, skip = unit / info->xccs;
	struct kq_cu cu = { .xcc = unit % info->xccs };

	for (;; cu.cu += info->cus_per_wgp)
		for (cu.array = 0; cu.array < info->arrays_per_se; cu.array++)
			for (cu.se = 0; cu.se < info->ses_per_xcc; cu.se++)
				if (device->layout.cus[cu.se][cu.array] > cu.cu && !skip--) {
					cu.cu += bit % info->cus_per_wgp;
					return cu;
				}
}

static int check_known(const struct kq_device *device, const char *action)
{
	int err = kqi_device_check(device, action);

	if (!err && !device->family)
		return fail(-EOPNOTSUPP, "%s: libkq does not know how masks work on %s", action,
			    *device->info.target ? device->info.target : "this GPU");
	return err;
}

static int refuse_absent(const struct kq_device *device, uint32_t bit, const char *action)
{
	return fail(-EINVAL, "%s: CU mask bit %u names no CU; this %s has %u, so use bits 0-%u",
		    action, bit, device->info.target, device->info.cus, device->info.cus - 1);
}

int kq_mask_locate_bit(struct kq_device *device, uint32_t bit, struct kq_cu *result)
{
	static const char action[] = "locate mask bit";
	int err = check_known(device, action);
	struct kq_cu cu;

	if (err)
		return err;
	if (bit >= device->info.cus)
		return refuse_absent(device, bit, action);
	fill_layout(device);
	cu = locate(device, bit);
	cu.flags = is_assumed(device, &cu) ? KQ_CU_ASSUMED : 0;
	return kqi_write_result(result, &cu, sizeof(cu), action);
}

static bool is_set(const uint32_t *mask, uint32_t bits, uint32_t bit)
{
	return bit < bits && mask[bit / 32] >> bit % 32 & 1;
}

static int analyse(const struct kq_device *device, const uint32_t *mask, uint32_t bits,
		   struct kq_mask_info *result, const char *action)
{
	const struct kq_device_info *info = &device->info;
	uint32_t selected[KQI_XCC_LIMIT] = { 0 };

	*result = (struct kq_mask_info){ 0 };
	if (!mask)
		return fail_null(action, "the CU mask");
	for (uint32_t bit = 0; bit < bits; bit++) {
		if (!is_set(mask, bits, bit))
			continue;
		if (bit >= info->cus)
			return refuse_absent(device, bit, action);
		if (info->cus_per_wgp == 2 && !is_set(mask, bits, bit ^ 1))
			return fail(
				-EINVAL,
				"%s: CU mask bit %u without bit %u splits a WGP; %s takes CUs in pairs, so set both or neither",
				action, bit, bit ^ 1, info->target);
		selected[bit / info->cus_per_wgp % info->xccs]++;
		result->cus_selected++;
	}
	if (!result->cus_selected)
		return fail(-EINVAL,
			    "%s: the CU mask is empty; select some of bits 0-%u, or give no mask",
			    action, info->cus - 1);
	for (uint32_t xcc = 0; xcc < info->xccs; xcc++)
		result->cus_running += selected[xcc] ?: info->cus / info->xccs;
	for (uint32_t xcc = 0; xcc < info->xccs; xcc++)
		result->flags |= selected[xcc] ? 0 : KQ_MASK_UNSAFE;
	return 0;
}

int kq_mask_check(struct kq_device *device, const uint32_t *mask, uint32_t bits,
		  struct kq_mask_info *result)
{
	static const char action[] = "check mask";
	struct kq_mask_info info;
	int err = check_known(device, action);

	err = err ?: analyse(device, mask, bits, &info, action);
	return err ?: kqi_write_result(result, &info, sizeof(info), action);
}

int kqi_mask_check_usable(struct kq_device *device, const uint32_t *mask, uint32_t bits,
			  uint32_t flags, const char *action)
{
	struct kq_mask_info info;
	int err = analyse(device, mask, bits, &info, action);

	if (err || !(info.flags & KQ_MASK_UNSAFE))
		return err;
	if (!(flags & KQ_QUEUE_UNSAFE_MASK))
		return fail(
			-EINVAL,
			"%s: the CU mask leaves an XCC without a CU, so %u CUs would run instead of %u; bit i goes to XCC i mod %u, so give each one a bit, or pass KQ_QUEUE_UNSAFE_MASK",
			action, info.cus_running, info.cus_selected, device->info.xccs);
	kqi_log(device->context, KQ_LOG_WARNING, "%s: the CU mask selects %u CUs, but %u will run",
		action, info.cus_selected, info.cus_running);
	return 0;
}
