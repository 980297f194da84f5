/* Deals the bits of a user's CU mask out to the hardware's masks, as the driver does. */
#include <string.h>

#include "machine.h"

static void deal_to_xcc(const struct node *node, uint32_t xcc, const uint32_t *words, uint32_t bits,
			uint32_t *engine_masks)
{
	const struct gpu_shape *shape = &node->shape;
	uint32_t step = node->family->wgps ? 2 : 1;
	uint32_t unit = node->family->wgps ? 3 : 1;
	uint32_t bit = xcc;

	for (uint32_t cu = 0; cu < GPU_MAX_ARRAY_CUS; cu += step) {
		for (uint32_t array = 0; array < shape->arrays; array++) {
			for (uint32_t se = 0; se < shape->ses && bit < bits; se++) {
				if (cu >= (uint32_t)__builtin_popcount(shape->cus[xcc][se][array]))
					continue;
				if (words[bit / 32] >> bit % 32 & unit)
					engine_masks[se] |= unit
							    << (cu + array * GPU_MAX_ARRAY_CUS);
				bit += step * shape->xccs;
			}
		}
	}
}

void cu_mask_deal(const struct node *node, const uint32_t *words, uint32_t bits,
		  struct gpu_mqd *mqd)
{
	memset(mqd->cu_mask, words ? 0 : 0xff, sizeof(mqd->cu_mask));
	for (uint32_t xcc = 0; words && xcc < node->shape.xccs; xcc++)
		deal_to_xcc(node, xcc, words, (uint32_t)smaller(bits, node->cus),
			    mqd->cu_mask[xcc]);
}
