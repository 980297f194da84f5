#include "dispatch.h"

#include "error.h"
#include "hidden_args.h"
#include "ring.h"

#define DEFAULT_STACK_BYTES 4096u
#define DIMENSIONS_SHIFT 16
#define SCRATCH_WAVE_LIMIT 8387584u

enum verdict { FITS, WRONG_ARGS, GROUP_TOO_LARGE, WRONG_GROUP, TOO_MUCH_LDS, TOO_MUCH_SCRATCH };

struct sizes {
	uint32_t group[3];
	uint64_t lds_bytes, scratch_bytes;
};

/* Each LDS argument arrives as the size that it needs, and reaches the kernel as its address.
 * `block` is NULL to only add them up. */
static uint64_t place_lds_args(const struct kqi_kernel_code *code, const char *args,
			       uint64_t lds_bytes, char *block)
{
	for (const struct kqi_arg *arg = code->args; arg < code->args + code->arg_count; arg++) {
		uint32_t bytes, address;

		if (arg->info.kind != KQ_ARG_LDS)
			continue;
		memcpy(&bytes, args + arg->info.offset, sizeof(bytes));
		lds_bytes = round_up(lds_bytes, arg->lds_align);
		address = low32(lds_bytes);
		if (block)
			memcpy(block + arg->info.offset, &address, sizeof(address));
		lds_bytes += bytes;
	}
	return lds_bytes;
}

static uint64_t scratch_limit(const struct kq_kernel *kernel)
{
	const struct kqi_generation *generation = kernel->object.device->family->generation;

	return MIN(generation->scratch.unit_bytes * generation->scratch.unit_limit,
		   SCRATCH_WAVE_LIMIT) /
	       kernel->code->wave_lanes;
}

static enum verdict judge_rare_needs(const struct kq_kernel *kernel,
				     const struct kq_dispatch_opts *opts, struct sizes *sizes)
{
	const struct kqi_kernel_code *code = kernel->code;

	if (code->required_group[0] &&
	    memcmp(sizes->group, code->required_group, sizeof(sizes->group)) != 0)
		return WRONG_GROUP;
	if (code->dynamic_stack)
		sizes->scratch_bytes += round_up(opts->stack_bytes ?: DEFAULT_STACK_BYTES, 4);
	sizes->lds_bytes = place_lds_args(code, opts->args, sizes->lds_bytes, NULL);
	return sizes->scratch_bytes > scratch_limit(kernel) ? TOO_MUCH_SCRATCH : FITS;
}

HOT_INLINE enum verdict judge(const struct kq_kernel *kernel, const struct kq_dispatch_opts *opts,
			      struct sizes *sizes)
{
	const struct kqi_kernel_code *code = kernel->code;
	const uint32_t *group = sizes->group;
	enum verdict verdict = FITS;

	*sizes = (struct sizes){
		{ opts->group_items[0] ?: 1, opts->group_items[1] ?: 1, opts->group_items[2] ?: 1 },
		(uint64_t)code->lds_bytes + opts->lds_bytes,
		code->scratch_bytes,
	};
	if (unlikely(opts->args_bytes != code->args_bytes &&
		     opts->args_bytes != kernel->padded_args_bytes))
		return WRONG_ARGS;
	if (unlikely(!opts->args && code->args_bytes))
		return WRONG_ARGS;
	if (unlikely((group[0] | group[1] | group[2]) > UINT16_MAX ||
		     (uint64_t)group[0] * group[1] * group[2] > code->group_limit))
		return GROUP_TOO_LARGE;
	if (unlikely(!kernel->is_plain))
		verdict = judge_rare_needs(kernel, opts, sizes);
	return unlikely(sizes->lds_bytes > kernel->object.device->info.lds_bytes) ? TOO_MUCH_LDS
										  : verdict;
}

static int refuse(const struct kq_kernel *kernel, const struct kq_dispatch_opts *opts,
		  enum verdict verdict, const struct sizes *sizes)
{
	const struct kqi_kernel_code *code = kernel->code;
	const uint32_t *group = sizes->group, *required = code->required_group;

	switch (verdict) {
	case WRONG_ARGS:
		return fail(-EINVAL, "it takes %u arguments in %u bytes, but %u bytes were given",
			    code->arg_count, code->args_bytes, opts->args ? opts->args_bytes : 0);
	case GROUP_TOO_LARGE:
		return fail(
			-EINVAL,
			"a group of %u x %u x %u is past its limit of %u work-items; use a smaller one, or compile it with amdgpu_flat_work_group_size",
			group[0], group[1], group[2], code->group_limit);
	case WRONG_GROUP:
		return fail(-EINVAL, "it was compiled for groups of %u x %u x %u, not %u x %u x %u",
			    required[0], required[1], required[2], group[0], group[1], group[2]);
	case TOO_MUCH_LDS:
		return fail(-EINVAL, "%" PRIu64 " bytes of LDS are past the GPU's %u; ask for less",
			    sizes->lds_bytes, kernel->object.device->info.lds_bytes);
	default:
		return fail(-EINVAL,
			    "%" PRIu64 " bytes of scratch per work-item are past the GPU's %" PRIu64
			    "; use less stack or smaller private arrays",
			    sizes->scratch_bytes, scratch_limit(kernel));
	}
}

/* Writes the packet's body, and returns its header. */
HOT_INLINE uint32_t fill_packet(struct aql_packet *packet, const struct kq_kernel *kernel,
				const struct kq_dispatch_opts *opts, const struct sizes *sizes)
{
	uint32_t dimensions = opts->grid_items[2] | opts->group_items[2]   ? 3
			      : opts->grid_items[1] | opts->group_items[1] ? 2
									   : 1;

#pragma GCC unroll 3
	for (unsigned i = 0; i < 3; i++) {
		packet->body.dispatch.group_items[i] = (uint16_t)sizes->group[i];
		packet->body.dispatch.grid_items[i] = opts->grid_items[i] ?: 1;
	}
	packet->body.dispatch.reserved0 = 0;
	packet->body.dispatch.scratch_bytes = low32(sizes->scratch_bytes);
	packet->body.dispatch.lds_bytes = low32(sizes->lds_bytes);
	packet->body.dispatch.descriptor = kernel->descriptor;
	packet->body.dispatch.reserved1 = 0;
	return AQL_TYPE_DISPATCH | AQL_SYSTEM_FENCES | dimensions << DIMENSIONS_SHIFT |
	       (opts->flags & KQ_DISPATCH_UNORDERED ? 0 : AQL_IN_ORDER);
}

HOT_INLINE void fill_hidden_args(struct kqi_hidden_args *hidden, const struct aql_packet *packet,
				 uint32_t header, uint32_t dynamic_lds_bytes)
{
	/* In pieces, since compilers clear one large struct with a slow string instruction. */
#pragma GCC unroll 4
	for (unsigned offset = 0; offset < sizeof(*hidden); offset += 64)
		memset((char *)hidden + offset, 0, 64);
#pragma GCC unroll 3
	for (unsigned i = 0; i < 3; i++) {
		uint32_t grid = packet->body.dispatch.grid_items[i];
		uint16_t group = packet->body.dispatch.group_items[i];

		hidden->whole_groups[i] = grid / group;
		hidden->remainder[i] = (uint16_t)(grid % group);
	}
	memcpy(hidden->group_items, packet->body.dispatch.group_items, sizeof(hidden->group_items));
	hidden->dimensions = (uint16_t)(header >> DIMENSIONS_SHIFT);
	hidden->dynamic_lds_bytes = dynamic_lds_bytes;
}

HOT_INLINE void fill_args(char *block, const struct kq_kernel *kernel,
			  const struct kq_dispatch_opts *opts, const struct aql_packet *packet,
			  uint32_t header)
{
	const struct kqi_kernel_code *code = kernel->code;

	if (code->has_hidden_block)
		fill_hidden_args((struct kqi_hidden_args *)(block + code->hidden_offset), packet,
				 header, opts->lds_bytes);
	else if (code->segment_bytes > code->args_bytes)
		memset(block + code->args_bytes, 0, code->segment_bytes - code->args_bytes);
	if (opts->args)
		memcpy(block, opts->args, code->args_bytes);
	if (unlikely(code->lds_arg_count && opts->args))
		place_lds_args(code, opts->args, code->lds_bytes + opts->lds_bytes, block);
}

int kqi_dispatch_plan(struct kq_kernel *kernel, const struct kq_dispatch_opts *theirs,
		      struct kq_dispatch_opts *opts, struct kq_launch *plan, const char *action)
{
	int err = kqi_read_options(opts, sizeof(*opts), theirs, KQ_DISPATCH_UNORDERED, action);
	enum verdict verdict;
	struct sizes sizes;

	err = err ?: kqi_check_reserved(opts->reserved, action);
	if (err)
		return err;
	verdict = judge(kernel, opts, &sizes);
	if (verdict != FITS) {
		err = refuse(kernel, opts, verdict, &sizes);
		kqi_prefix_error("%s: kernel %s", action, kernel->code->name);
		return err;
	}
	*plan = (struct kq_launch){
		.kernel = kernel,
		.scratch_wave_bytes = low32(sizes.scratch_bytes) * kernel->code->wave_lanes,
	};
	plan->packet.header = fill_packet(&plan->packet, kernel, opts, &sizes);
	return 0;
}

void kqi_dispatch_fill_args(const struct kq_launch *plan, const struct kq_dispatch_opts *opts,
			    char *block)
{
	fill_args(block, plan->kernel, opts, &plan->packet, plan->packet.header);
}

int kqi_dispatch(struct kq_queue *queue, struct kq_kernel *kernel,
		 const struct kq_dispatch_opts *theirs, const void *const users[2],
		 uint64_t *ticket, const char *action)
{
	struct kqi_need need = { .slots = 1,
				 .args_bytes = kernel->block_bytes,
				 .runs_kernel = true };
	struct kq_dispatch_opts opts;
	struct kq_launch plan;
	char *block;
	int err = kqi_dispatch_plan(kernel, theirs, &opts, &plan, action);

	if (err)
		return err;
	need.scratch_wave_bytes = plan.scratch_wave_bytes;
	err = kqi_queue_admit(queue, &need, action);
	if (err)
		return err;
	block = ring_take_args(queue, kernel->block_bytes);
	kqi_dispatch_fill_args(&plan, &opts, block);
	plan.packet.body.dispatch.args = gpu_addr(block);
	store_relaxed(&queue->slots[queue->issued & queue->slot_mask].second_user, users[1]);
	*ticket = ring_send_copy(queue, &plan.packet, users[0]);
	return 0;
}

static COLD int dispatch_with_every_check(struct kq_queue *queue, struct kq_kernel *kernel,
					  const struct kq_dispatch_opts *opts, uint64_t *ticket)
{
	static const char action[] = "dispatch";
	uint64_t issued = 0;
	int err = kqi_object_check(queue, action);

	err = err ?: kqi_object_check_owner(kernel, queue->object.device, action);
	err = err
		      ?: kqi_dispatch(queue, kernel, opts, (const void *[2]){ kernel->module },
				      &issued, action);
	if (err)
		return err;
	kqi_queue_report_dispatch(queue, kernel);
	if (ticket)
		*ticket = issued;
	return 0;
}

int kq_queue_dispatch(struct kq_queue *queue, struct kq_kernel *kernel,
		      const struct kq_dispatch_opts *opts, uint64_t *ticket)
{
	struct ring_place next;
	struct sizes sizes;
	uint64_t issued;
	uint32_t header;
	char *block;

	if (unlikely(!queue || !kernel || !opts || !ring_is_ready(queue, 1) ||
		     kernel->object.device != queue->object.device || opts->size != sizeof(*opts) ||
		     (opts->flags & ~KQ_DISPATCH_UNORDERED) | opts->reserved ||
		     judge(kernel, opts, &sizes) != FITS ||
		     sizes.scratch_bytes * kernel->code->wave_lanes > queue->scratch_wave_bytes ||
		     ring_args_cost(queue, kernel->block_bytes) > queue->arena.free_bytes))
		return dispatch_with_every_check(queue, kernel, opts, ticket);
	next = ring_next_place(queue);
	block = ring_take_args(queue, kernel->block_bytes);
	header = fill_packet(next.packet, kernel, opts, &sizes);
	next.packet->body.dispatch.args = gpu_addr(block);
	fill_args(block, kernel, opts, next.packet, header);
	issued = ring_send(queue, next, header, kernel->module);
	if (ticket)
		*ticket = issued;
	return 0;
}
