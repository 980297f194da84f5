/* run_on_gpu TARGET CODE_OBJECT INPUT: runs kernels in the interpreter. See launch.h. */
#include "launch.h"
#include "machine.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

/* Odd and short, so that groups are interrupted at all sorts of places. */
enum { SLICE_INSTRUCTIONS = 997, MAX_SLICES = 20000 };

static bool run_group(struct machine *machine, const char *kernel, const uint32_t index[3])
{
	struct isa_group *group = isa_group_create(&machine->dispatch, index, 0);
	struct isa_slice slice = { .until_ns = UINT64_MAX, .max_instructions = SLICE_INSTRUCTIONS };
	struct isa_result result = { .stop = ISA_PAUSED };

	if (!group)
		err(1, "%s", kernel);
	for (unsigned i = 0; i < MAX_SLICES && result.stop == ISA_PAUSED; i++)
		isa_group_run(group, &slice, &result);
	isa_group_destroy(group);
	if (result.stop != ISA_DONE)
		warnx("%s: %s", kernel,
		      result.stop == ISA_PAUSED ? "does not end" : result.message);
	return result.stop == ISA_DONE;
}

static bool run_kernel(struct machine *machine, const struct launch *launch, uint64_t in)
{
	size_t used_before = machine->used;
	uint64_t out = machine_allocate(machine, launch->output_bytes);
	uint32_t index[3] = { 0 };
	bool ok;

	machine_prepare(machine, launch->kernel, launch->grid, launch->group, in, out);
	do
		ok = run_group(machine, launch->kernel, index);
	while (ok && next_group(launch, index));
	fwrite(machine_host(machine, out), 1, launch->output_bytes, stdout);
	machine->used = used_before;
	return ok;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: run_on_gpu TARGET CODE_OBJECT INPUT");

	struct machine *machine = machine_create(argv[1], argv[2]);
	size_t bytes;
	void *input = read_file(argv[3], &bytes);
	uint64_t in = machine_allocate(machine, bytes);
	bool ok = true;

	memcpy(machine_host(machine, in), input, bytes);
	free(input);
	for (struct launch launch; read_launch(&launch);)
		ok &= run_kernel(machine, &launch, in);
	machine_destroy(machine);
	return ok ? 0 : 1;
}
