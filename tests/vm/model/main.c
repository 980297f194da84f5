/*
 * vm-gpu GPU even|uneven VRAM_FD QEMU [ARGUMENT...]
 *
 * Starts QEMU and serves it a PCI device that is just real enough for Linux's amdgpu driver.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "memory.h"
#include "qemu.h"
#include "registers.h"
#include "sdma.h"
#include "tables.h"
#include "user_queues.h"

/*
 * The guest stands still during an access, and one step of a busy GPU takes a hundred times as
 * long. So while accesses follow each other closely they go first, for a limited time.
 */
#define BURST_GAP_NS 50000
#define BURST_NS 2000000

static enum qemu_event serve_burst(uint64_t timeout_ns)
{
	enum qemu_event event = qemu_serve(timeout_ns);
	uint64_t end = host_ns() + BURST_NS;

	if (timeout_ns > BURST_GAP_NS)
		return event; /* the GPU is not busy, and setting a timer costs as much as an access
			       */
	while (event == QEMU_SERVED && host_ns() < end)
		event = qemu_serve(BURST_GAP_NS);
	return event;
}

static uint64_t time_until(uint64_t deadline_ns)
{
	uint64_t now = host_ns();

	return deadline_ns == GPU_NEVER ? UINT64_MAX : MAX(deadline_ns, now) - now;
}

static void fill_vram(int fd)
{
	struct stat file;
	uint8_t *vram;

	if (fstat(fd, &file) || (uint64_t)file.st_size != VRAM_BYTES)
		errx(2, "descriptor %d is not a file of %llu bytes, for VRAM", fd, VRAM_BYTES);
	vram = memory_init(fd);
	vbios_write(vram);
	if (chip.needs_discovery_table)
		discovery_write(vram);
}

int main(int argc, char **argv)
{
	if (argc < 5)
		errx(2, "usage: vm-gpu GPU even|uneven VRAM_FD QEMU [ARGUMENT...]");
	chip_select(argv[1], !strcmp(argv[2], "uneven"));
	fill_vram((int)strtol(argv[3], NULL, 10));
	registers_init();
	sdma_init();
	user_queues_init();
	qemu_start(argv + 4);
	while (serve_burst(time_until(user_queues_step())) != QEMU_GONE)
		continue;
	return qemu_wait();
}
