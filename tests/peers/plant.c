/*
 * Preloaded ahead of the recorder, it makes a program hand over one wrong value, as a mistake in
 * that program would. PLANT names the mistake. The driver accepts each of them.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "preload.h"

enum { PAGE_BYTES = 4096, MAX_CU_ID_OFFSET = 72, DEBUG_SIZE_OFFSET = 20 };

static bool planted(const char *mistake)
{
	const char *wanted = getenv("PLANT");

	return wanted && !strcmp(wanted, mistake);
}

static void spoil_queue(struct kfd_ioctl_create_queue_args *args)
{
	if (args->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
		return;
	if (planted("control-stack-size"))
		args->ctl_stack_size += PAGE_BYTES;
	if (planted("max-cu-id"))
		++*(uint32_t *)(args->read_pointer_address - READ_INDEX_OFFSET + MAX_CU_ID_OFFSET);
	if (planted("debug-size"))
		*(uint32_t *)(args->ctx_save_restore_address + DEBUG_SIZE_OFFSET) /= 2;
}

static int spoil_ioctl(int fd, unsigned long request, void *args)
{
	if (is_kfd(request, AMDKFD_IOC_CREATE_QUEUE))
		spoil_queue(args);
	if (is_kfd(request, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU) && planted("cached-memory"))
		((struct kfd_ioctl_alloc_memory_of_gpu_args *)args)->flags &=
			~KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED;
	return NEXT(ioctl)(fd, request, args);
}

INTERPOSE_IOCTL(spoil_ioctl)
