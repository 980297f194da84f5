/* speed [TARGET]: what the interpreter costs the host, in CPU time. */
#include "probe.h"

#include <time.h>

enum { ITERATIONS = 200000, LAUNCHES = 200000, ROUNDS = 5 };

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double ns_per_instruction(struct probe *probe)
{
	double start = cpu_ns();

	probe->in[0] = ITERATIONS;
	probe->slice.max_instructions = UINT64_MAX;
	probe_rerun(probe);
	return (cpu_ns() - start) / (double)probe->result.instructions;
}

static double ns_per_group(struct probe *probe)
{
	double start = cpu_ns();

	for (unsigned i = 0; i < LAUNCHES; i++)
		probe_rerun(probe);
	return (cpu_ns() - start) / LAUNCHES;
}

static bool report(const char *target, const char *kernel, uint32_t items,
		   double (*measure)(struct probe *), const char *unit)
{
	struct probe probe = probe_start(target, kernel, items);
	double best = measure(&probe);

	for (unsigned round = 1; round < ROUNDS; round++) {
		double ns = measure(&probe);

		best = ns < best ? ns : best;
	}
	printf("%-16s %2u lanes %7.1f ns per %s\n", kernel, items, best, unit);
	probe_end(&probe);
	return probe.result.stop == ISA_DONE;
}

int main(int argc, char **argv)
{
	const char *target = argc > 1 ? argv[1] : "gfx942";

	return !(report(target, "scalar_loop", 1, ns_per_instruction, "instruction") &&
		 report(target, "vector_loop", 1, ns_per_instruction, "instruction") &&
		 report(target, "vector_loop", 64, ns_per_instruction, "instruction") &&
		 report(target, "memory_loop", 64, ns_per_instruction, "instruction") &&
		 report(target, "store_a_literal", 1, ns_per_group, "group"));
}
