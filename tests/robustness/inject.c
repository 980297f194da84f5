/* Preloaded ahead of kqsim's shim: fails one ioctl, mmap or allocation, and counts what a program
 * and its children hold. KQ_INJECT names the file of the ledger; injecting.py is the other end. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define DESCRIPTORS_COUNTED 64

#define NEXT(name)                                                                                 \
	({                                                                                         \
		static __typeof__(name) *next;                                                     \
		next ?: (next = dlsym(RTLD_NEXT, #name));                                          \
	})

/* Below the first of these, a kind of call is a KFD ioctl's number. */
enum { CALL_DRM_IOCTL = 64, CALL_MMAP, CALL_ALLOCATION, CALL_KINDS };
enum { HEAP_BLOCKS, MAPPED_BYTES, DESCRIPTORS, GPU_ALLOCATIONS, QUEUES, EVENTS, HELD_KINDS };

static struct {
	long kind, nth, error; /* what to fail */
	atomic_long failed, retried;
	atomic_long held[HELD_KINDS], calls[CALL_KINDS];
} * ledger;

__attribute__((constructor)) static void open_ledger(void)
{
	const char *path = getenv("KQ_INJECT");
	int fd = path ? open(path, O_RDWR) : -1;
	void *page = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		abort();
	close(fd);
	ledger = page;
}

static void hold(int kind, long change)
{
	if (ledger)
		ledger->held[kind] += change;
}

__attribute__((destructor)) static void count_descriptors(void)
{
	for (int fd = 0; fd < DESCRIPTORS_COUNTED; fd++)
		hold(DESCRIPTORS, fcntl(fd, F_GETFD) >= 0);
}

static bool must_fail(long kind)
{
	if (!ledger || ++ledger->calls[kind] != ledger->nth || kind != ledger->kind)
		return false;
	ledger->failed++;
	errno = (int)ledger->error;
	return true;
}

static void *count_block(void *block)
{
	hold(HEAP_BLOCKS, block != NULL);
	return block;
}

void *malloc(size_t bytes)
{
	return must_fail(CALL_ALLOCATION) ? NULL : count_block(NEXT(malloc)(bytes));
}

void *calloc(size_t count, size_t bytes)
{
	return must_fail(CALL_ALLOCATION) ? NULL : count_block(NEXT(calloc)(count, bytes));
}

void *realloc(void *old, size_t bytes)
{
	void *block = must_fail(CALL_ALLOCATION) ? NULL : NEXT(realloc)(old, bytes);

	return old ? block : count_block(block);
}

void free(void *block)
{
	static bool inside; /* dlsym frees its last error, of which AddressSanitizer leaves some */

	if (inside || !block)
		return;
	inside = true;
	hold(HEAP_BLOCKS, -1);
	NEXT(free)(block);
	inside = false;
}

void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
	if (must_fail(CALL_MMAP))
		return MAP_FAILED;
	address = NEXT(mmap)(address, bytes, protection, flags, fd, offset);
	if (address != MAP_FAILED && !(flags & MAP_FIXED))
		hold(MAPPED_BYTES, (long)bytes);
	return address;
}

void *mmap64(void *address, size_t bytes, int protection, int flags, int fd, off64_t offset)
	__attribute__((alias("mmap")));

int munmap(void *address, size_t bytes)
{
	hold(MAPPED_BYTES, -(long)bytes);
	return NEXT(munmap)(address, bytes);
}

static int pass_to_kfd(int fd, unsigned long request, void *args)
{
	long kind = _IOC_NR(request);

	if (NEXT(ioctl)(fd, request, args))
		return -1;
#define IS(name) (kind == _IOC_NR(AMDKFD_IOC_##name))
	hold(GPU_ALLOCATIONS, IS(ALLOC_MEMORY_OF_GPU) - IS(FREE_MEMORY_OF_GPU));
	hold(QUEUES, IS(CREATE_QUEUE) - IS(DESTROY_QUEUE));
	hold(EVENTS, IS(CREATE_EVENT) - IS(DESTROY_EVENT));
	return 0;
}

/* Each of the queue ioctls has its queue's ring or ID in its first bytes. */
static int call_kfd(int fd, unsigned long request, void *args)
{
	static unsigned long failed_request, failed_subject;
	bool is_destroy = request == AMDKFD_IOC_DESTROY_QUEUE;
	unsigned long subject = _IOC_SIZE(request) < sizeof(subject) ? 0 : *(unsigned long *)args;

	if (request == failed_request && subject == failed_subject)
		ledger->retried++;
	if (!must_fail(_IOC_NR(request)))
		return pass_to_kfd(fd, request, args);
	failed_request = request;
	failed_subject = subject;
	if (is_destroy && ledger->error == ETIME) /* Linux lets go of the queue all the same */
		pass_to_kfd(fd, request, args);
	errno = (int)ledger->error;
	return -1;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list list;
	void *args;

	va_start(list, request);
	args = va_arg(list, void *);
	va_end(list);
	if (_IOC_TYPE(request) == AMDKFD_IOCTL_BASE)
		return call_kfd(fd, request, args);
	if (_IOC_TYPE(request) == DRM_IOCTL_BASE && must_fail(CALL_DRM_IOCTL))
		return -1;
	return NEXT(ioctl)(fd, request, args);
}
