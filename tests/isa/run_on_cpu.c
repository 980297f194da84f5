/*
 * run_on_cpu LIBRARY INPUT: runs kernels that were compiled for the host. See launch.h.
 * Each work-item is a coroutine, which a barrier suspends.
 */
#include "launch.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <ucontext.h>

enum { MAX_ITEMS = 256, STACK_BYTES = 128 << 10, MAX_INPUT_BYTES = 1 << 20 };

struct item {
	ucontext_t context;
	uint32_t id[3];
	bool done;
	char stack[STACK_BYTES];
};

static struct item items[MAX_ITEMS], *current;
static ucontext_t scheduler;
static uint32_t group_index[3];
static void (*kernel)(const void *in, void *out);
static _Alignas(64) char input[MAX_INPUT_BYTES];
static void *output;

/* The kernels call these three. */
uint32_t cpu_item_id(unsigned dimension)
{
	return current->id[dimension];
}

uint32_t cpu_group_id(unsigned dimension)
{
	return group_index[dimension];
}

void cpu_barrier(void)
{
	swapcontext(&current->context, &scheduler);
}

static void run_item(void)
{
	kernel(input, output);
	current->done = true;
}

static void start_item(struct item *item, const struct launch *launch, uint32_t number)
{
	item->done = false;
	for (unsigned i = 0; i < 3; i++) {
		item->id[i] = number % launch->group[i];
		number /= launch->group[i];
		item->done |= group_index[i] * launch->group[i] + item->id[i] >= launch->grid[i];
	}
	getcontext(&item->context);
	item->context.uc_stack = (stack_t){ .ss_sp = item->stack, .ss_size = STACK_BYTES };
	item->context.uc_link = &scheduler;
	makecontext(&item->context, run_item, 0);
}

static void run_group(const struct launch *launch)
{
	uint32_t count = launch->group[0] * launch->group[1] * launch->group[2];

	if (count > MAX_ITEMS)
		errx(1, "%s: a group may have %d work-items", launch->kernel, MAX_ITEMS);
	for (uint32_t i = 0; i < count; i++)
		start_item(&items[i], launch, i);
	for (bool unfinished = true; unfinished;) {
		unfinished = false;
		for (current = items; current < items + count; current++) {
			if (!current->done)
				swapcontext(&scheduler, &current->context);
			unfinished |= !current->done;
		}
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: run_on_cpu LIBRARY INPUT");

	void *library = dlopen(argv[1], RTLD_NOW);
	FILE *file = fopen(argv[2], "rb");

	if (!library)
		errx(1, "%s", dlerror());
	if (!file || fread(input, 1, sizeof(input), file) == 0)
		err(1, "%s", argv[2]);
	fclose(file);
	for (struct launch launch; read_launch(&launch); free(output)) {
		kernel = dlsym(library, launch.kernel);
		output = calloc(1, launch.output_bytes);
		if (!kernel || !output)
			errx(1, "cannot run %s", launch.kernel);
		do
			run_group(&launch);
		while (next_group(&launch, group_index));
		fwrite(output, 1, launch.output_bytes, stdout);
	}
	return 0;
}
