/* Turning a kernel and its options into a packet and an argument block. */
#ifndef KQI_DISPATCH_H
#define KQI_DISPATCH_H

#include "aql.h"
#include "module.h"

struct kq_launch {
	struct kqi_object object;
	const struct kqi_epoch *epoch; /* its device's, but see kq_launch_create */
	uint32_t scratch_wave_bytes;
	struct kq_kernel *kernel;
	_Alignas(16) struct aql_packet packet; /* with no signal */
};

/* Checks the options, and fills all of the launch's packet but its argument address. */
int kqi_dispatch_plan(struct kq_kernel *kernel, const struct kq_dispatch_opts *theirs,
		      struct kq_dispatch_opts *opts, struct kq_launch *plan, const char *action);
void kqi_dispatch_fill_args(const struct kq_launch *plan, const struct kq_dispatch_opts *opts,
			    char *block);

#endif
