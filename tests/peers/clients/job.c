#include "job.h"

#include <stdio.h>
#include <string.h>

const struct job_step job_steps[JOB_STEPS] = {
	{ "add", { JOB_ITEMS, 1, 1 }, { 64, 1, 1 }, 0, offsetof(struct job_data, sums) },
	{ "add_private",
	  { JOB_ITEMS, 1, 1 },
	  { 64, 1, 1 },
	  0,
	  offsetof(struct job_data, private_sums) },
	{ "count_items",
	  { 37, 11, 7 },
	  { 8, 4, 3 },
	  200,
	  offsetof(struct job_data, items_counted) },
};

const void *job_read_code(int argc, char **argv, size_t *bytes)
{
	static _Alignas(8) char code[1 << 16];

	if (argc != 2)
		errx(2, "usage: %s CODE_OBJECT", argv[0]);
	FILE *file = fopen(argv[1], "rb");

	if (!file)
		err(1, "%s", argv[1]);
	*bytes = fread(code, 1, sizeof(code), file);
	if (!feof(file))
		errx(1, "%s is unreadable, or over %zu bytes", argv[1], sizeof(code));
	fclose(file);
	return code;
}

void job_fill(struct job_data *data)
{
	memset(data, 0, sizeof(*data));
	for (uint32_t i = 0; i < JOB_ITEMS; i++) {
		data->a[i] = i * i;
		data->b[i] = 7 * i + 1;
	}
}

struct job_args job_args(const struct job_step *step, uint64_t data_address)
{
	return (struct job_args){ data_address + offsetof(struct job_data, a),
				  data_address + offsetof(struct job_data, b),
				  data_address + step->result_offset };
}

static void print_list(const char *name, const uint32_t *words)
{
	printf("\"%s\": [", name);
	for (size_t i = 0; i < JOB_ITEMS; i++)
		printf("%s%u", i ? ", " : "", words[i]);
	printf("], ");
}

void job_print(const struct job_data *data)
{
	putchar('{');
	print_list("sums", data->sums);
	print_list("private_sums", data->private_sums);
	printf("\"items_counted\": %u}\n", data->items_counted);
}
