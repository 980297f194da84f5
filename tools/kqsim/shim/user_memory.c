/*
 * USERPTR buffers. The GPU is in another process, so the pages move into shared memory, at the
 * same address, for as long as they are registered.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

#define PAGE_BYTES 4096
#define PAGEMAP_BATCH 512
#define PAGEMAP_PRESENT_OR_SWAPPED (3ull << 62)

/* The part of one mapping that lies in the range. */
struct area {
	uint64_t start, end;
	int protection;
	bool shared, anonymous, moved;
};

/* Finds the first mapping that overlaps the range. */
static bool find_area(uint64_t start, uint64_t end, int memory, struct area *area)
{
	char line[2 * PATH_MAX], mode[5];
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned long low, high, offset, inode;
	bool found = false;

	while (maps && !found && fgets(line, sizeof(line), maps))
		found = sscanf(line, "%lx-%lx %4s %lx %*s %lu", &low, &high, mode, &offset,
			       &inode) == 5 &&
			high > start && low < end;
	if (maps)
		fclose(maps);
	if (found)
		*area = (struct area){
			.start = low > start ? low : start,
			.end = high < end ? high : end,
			.protection = (mode[0] == 'r' ? PROT_READ : 0) |
				      (mode[1] == 'w' ? PROT_WRITE : 0) |
				      (mode[2] == 'x' ? PROT_EXEC : 0),
			.shared = mode[3] == 's',
			.anonymous = !inode,
			.moved = inode == inode_of(memory) && offset == low &&
				 strstr(line, MEMORY_NAME),
		};
	return found;
}

static void discard(const struct area *area, int memory)
{
	syscall(SYS_fallocate, memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, area->start,
		area->end - area->start);
}

/* Skips pages that were never touched, which is nearly all of a save area. */
static void copy_in(const struct area *area, int memory)
{
	int pagemap = area->anonymous ? raw_open("/proc/self/pagemap") : -1;
	uint64_t pages[PAGEMAP_BATCH];
	long known = 0;

	for (uint64_t at = area->start, i = 0; at < area->end; at += PAGE_BYTES, i++) {
		long slot = (long)(i % PAGEMAP_BATCH);

		if (!slot && pagemap >= 0)
			known = syscall(SYS_pread64, pagemap, pages, sizeof(pages),
					at / PAGE_BYTES * sizeof(pages[0])) /
				(long)sizeof(pages[0]);
		if (slot >= known || pages[slot] & PAGEMAP_PRESENT_OR_SWAPPED)
			syscall(SYS_pwrite64, memory, at, PAGE_BYTES, at);
	}
	raw_close(pagemap);
}

static int move_in(const struct area *area, int memory)
{
	uint64_t bytes = area->end - area->start;

	/* Moving a shared mapping would silently cut it off from whoever shares it. */
	if (area->shared || !(area->protection & PROT_READ))
		return -EFAULT;
	discard(area, memory);
	copy_in(area, memory);
	if (syscall(SYS_mmap, area->start, bytes, area->protection, MAP_SHARED | MAP_FIXED, memory,
		    area->start) == -1)
		return -errno;
	syscall(SYS_madvise, area->start, bytes, MADV_DONTFORK);
	return 0;
}

static void move_out(const struct area *area, int memory)
{
	uint64_t bytes = area->end - area->start;
	long copy = syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	long at = (long)area->start;

	if (copy == -1)
		return;
	while ((at = syscall(SYS_lseek, memory, at, SEEK_DATA)) >= 0 && (uint64_t)at < area->end) {
		syscall(SYS_pread64, memory, copy + at - (long)area->start, PAGE_BYTES, at);
		at += PAGE_BYTES;
	}
	syscall(SYS_mprotect, copy, bytes, area->protection);
	syscall(SYS_mremap, copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, area->start);
}

__attribute__((noinline)) static int share(struct range range, int memory)
{
	uint64_t end = range.address + range.bytes;
	struct area area = { .end = range.address };
	int error = 0;

	while (!error && area.end < end) {
		uint64_t next = area.end;

		if (!find_area(next, end, memory, &area) || area.start != next)
			return -EFAULT;
		error = area.moved ? 0 : move_in(&area, memory);
	}
	return error;
}

__attribute__((noinline)) static int unshare_range(struct range range, int memory)
{
	uint64_t end = range.address + range.bytes;
	struct area area = { .end = range.address };

	while (area.end < end && find_area(area.end, end, memory, &area))
		if (area.moved)
			move_out(&area, memory);
	discard(&(struct area){ .start = range.address, .end = end }, memory);
	return 0;
}

/* The pages may be the caller's stack, and what is written to one while it moves is lost. */
static int well_below_caller(int (*move)(struct range, int), struct range range, int memory)
{
	volatile char gap[2 * PAGE_BYTES];

	gap[0] = 0;
	return move(range, memory) + gap[0];
}

int user_memory_share(struct range range, int memory)
{
	return well_below_caller(share, range, memory);
}

void user_memory_unshare(struct range range, int memory)
{
	well_below_caller(unshare_range, range, memory);
}
