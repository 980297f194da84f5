/* What the shim must get right for any program. test_driver.py runs each case by itself. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xf86drm.h>

#include "check.h"
#include "client.h"

#define SURE_MS 20000

static void lists_directories_through_libc(void)
{
	struct dirent **entries;
	glob_t found;

	CHECK_EQ(glob(KFD_SYSFS "topology/nodes/*/gpu_id", 0, NULL, &found), 0);
	CHECK_EQ(found.gl_pathc, 2);
	CHECK_CONTAINS(found.gl_pathv[1], "/nodes/1/gpu_id");
	globfree(&found);
	CHECK_EQ(scandir("/dev/dri", &entries, NULL, alphasort), 3);
	CHECK_CONTAINS(entries[2]->d_name, "renderD128");
	CHECK_EQ(entries[2]->d_type, DT_CHR);
	for (int i = 0; i < 3; i++)
		free(entries[i]);
	free((void *)entries);
	CHECK(!opendir(KFD_SYSFS "nothing") && errno == ENOENT);
	CHECK(!opendir("/dev/kfd") && errno == ENOTDIR);
	CHECK(open(KFD_SYSFS "topology/generation_id", O_WRONLY) < 0 && errno == EACCES);
}

static void shows_libdrm_a_pci_device(void)
{
	drmDevicePtr device;
	struct stat status;

	open_devices(1);
	CHECK_EQ(fstat(dup(gpu.render), &status), 0);
	CHECK(S_ISCHR(status.st_mode) && status.st_rdev == makedev(226, 128));
	CHECK_EQ(drmGetDevice2(gpu.render, 0, &device), 0);
	CHECK_EQ(device->businfo.pci->bus, property("location_id") >> 8);
	CHECK_EQ(device->deviceinfo.pci->device_id, property("device_id"));
	drmFreeDevice(&device);
}

static void opens_the_lowest_free_descriptor(void)
{
	int lowest = dup(STDOUT_FILENO);

	close(lowest);
	CHECK_EQ(open("/proc/meminfo", O_RDONLY), lowest);
	CHECK_EQ(fcntl(lowest, F_GETFD), 0);
	CHECK_EQ(open("/dev/kfd", O_RDWR | O_CLOEXEC), lowest + 1);
	CHECK_EQ(fcntl(lowest + 1, F_GETFD), FD_CLOEXEC);
}

static void keeps_queues_when_every_descriptor_is_closed(void)
{
	open_gpu(1);
	struct queue queue = queue_arguments(NULL);

	CHECK_EQ(create(&queue), 0);
	closefrom(STDERR_FILENO + 1);
	for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
		close(fd);
	kfd = open("/dev/kfd", O_RDWR);
	CHECK_EQ(destroy(queue.id), 0);
}

static bool child_has_page(const void *page)
{
	int status;

	if (!fork())
		_exit(msync((void *)page, PAGE, MS_ASYNC) != 0);
	wait(&status);
	return !status;
}

static void keeps_doorbells_from_a_child(void)
{
	open_gpu(1);
	void *doorbells = mmap(NULL, DOORBELL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, kfd,
			       (off_t)(UINT64_C(3) << 62 | (uint64_t)gpu.id << 46));

	CHECK(doorbells != MAP_FAILED && !msync(doorbells, PAGE, MS_ASYNC));
	CHECK(!child_has_page(doorbells));
}

static struct buffer register_memory(void *start, uint64_t bytes)
{
	struct buffer buffer = { .mmap_offset = (uintptr_t)start };

	CHECK_EQ(allocate(&buffer, bytes, USER) ?: map(&buffer), 0);
	return buffer;
}

/* The GPU knows the signal by another address than the CPU. */
static void signal_through(const struct queue *queue, uint64_t va, const struct signal *signal)
{
	int64_t before = signal->value;

	submit_barrier(queue, NULL, (struct signal *)va);
	for (double end = now_ms() + SURE_MS;
	     __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE) == before; sleep_ms(1))
		CHECK(now_ms() < end);
	CHECK_EQ(signal->value, before - 1);
}

static void shares_heap_pages_while_any_buffer_covers_them(void)
{
	char *heap = memset(aligned_alloc(PAGE, 3 * PAGE), 'k', 3 * PAGE);
	struct signal *middle = (struct signal *)(heap + PAGE);

	open_gpu(1);
	struct queue queue = queue_arguments(NULL);

	CHECK_EQ(create(&queue), 0);
	*middle = (struct signal){ .kind = 1, .value = 5 };
	struct buffer low = register_memory(heap, 2 * PAGE),
		      high = register_memory(middle, 2 * PAGE);

	signal_through(&queue, low.va + PAGE, middle);
	CHECK_EQ(unmap(&low) ?: release(&low), 0);
	signal_through(&queue, high.va, middle);
	CHECK(child_has_page(heap));
	CHECK_EQ(unmap(&high) ?: release(&high), 0);
	CHECK(child_has_page(middle));
	CHECK(middle->value == 3 && heap[0] == 'k' && heap[3 * PAGE - 1] == 'k');
	free(heap);
}

static void shares_stack_pages_and_refuses_shared_ones(void)
{
	volatile char on_stack[64] = "kept";

	open_gpu(1);
	struct buffer buffer = register_memory((void *)((uintptr_t)on_stack / PAGE * PAGE), PAGE);

	CHECK_EQ(unmap(&buffer) ?: release(&buffer), 0);
	CHECK_CONTAINS((char *)on_stack, "kept");
	buffer = (struct buffer){ .mmap_offset =
					  (uintptr_t)mmap(NULL, PAGE, PROT_READ,
							  MAP_SHARED | MAP_ANONYMOUS, -1, 0) };
	CHECK_EQ(allocate(&buffer, PAGE, USER), EFAULT);
}

static long status_field(pid_t pid, const char *name)
{
	return strtol(strstr(slurp("/proc/%d/status", pid), name) + strlen(name), NULL, 10);
}

static long count_descriptors(pid_t pid)
{
	char pattern[64];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/proc/%d/fd/*", pid);
	CHECK_EQ(glob(pattern, GLOB_NOSORT, NULL, &found), 0);
	long count = (long)found.gl_pathc;

	globfree(&found);
	return count;
}

static void leaves_untouched_memory_unused(void)
{
	open_gpu(1);
	new_buffer(gpu.save_area_bytes, HOST);
	new_buffer(gpu.save_area_bytes, USER);
	void *pages = (void *)new_buffer(gpu.save_area_bytes, USER).va;
	unsigned char resident[64];

	CHECK_EQ(mincore(pages, sizeof(resident) * PAGE, resident), 0);
	CHECK(!memchr(resident, 1, sizeof(resident)));
	CHECK(status_field(getpid(), "RssShmem:") < 1024);
}

static void cycle(struct queue queue, int count)
{
	while (count--) {
		struct buffer ring = new_buffer(PAGE, HOST);

		queue.ring = ring.va;
		CHECK_EQ(create(&queue) ?: destroy(queue.id) ?: unmap(&ring) ?: release(&ring), 0);
		munmap((void *)ring.va, 2 * PAGE);
	}
}

/* A sanitizer holds freed memory back, so there only the descriptors can be judged. */
static void stays_flat_over_10000_queues(void)
{
	pid_t kqsim = getppid();

	open_gpu(1);
	struct queue queue = queue_arguments(NULL);

	cycle(queue, 100);
	long size_kib = status_field(kqsim, "VmSize:"), theirs = count_descriptors(kqsim);
	long ours = count_descriptors(getpid());
	bool sanitized = size_kib > 1 << 30;

	cycle(queue, 10000);
	CHECK(sanitized || status_field(kqsim, "VmSize:") <= size_kib + 256);
	CHECK(count_descriptors(kqsim) <=
	      theirs + 1); /* it may not yet have closed the last call */
	CHECK_EQ(count_descriptors(getpid()), ours);
}

static void sleeps_while_no_queue_is_active(void)
{
	open_gpu(1);
	struct queue queue = queue_arguments(NULL);

	CHECK_EQ(create(&queue) ?: update(&queue, 0, 7), 0);
	long wakeups = status_field(getppid(), "\nvoluntary_ctxt_switches:");

	sleep_ms(200);
	CHECK(status_field(getppid(), "\nvoluntary_ctxt_switches:") - wakeups < 10);
}

CHECK_MAIN(CASE(lists_directories_through_libc), CASE(shows_libdrm_a_pci_device),
	   CASE(opens_the_lowest_free_descriptor),
	   CASE(keeps_queues_when_every_descriptor_is_closed), CASE(keeps_doorbells_from_a_child),
	   CASE(shares_heap_pages_while_any_buffer_covers_them),
	   CASE(shares_stack_pages_and_refuses_shared_ones), CASE(leaves_untouched_memory_unused),
	   CASE(stays_flat_over_10000_queues), CASE(sleeps_while_no_queue_is_active))
