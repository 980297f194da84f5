#include "fuzz.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODE "topology/nodes/1"

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
	abort();
}

struct fuzz_input fuzz_next_part(struct fuzz_input *input)
{
	const uint8_t *end = memchr(input->data, '\f', input->bytes);
	struct fuzz_input part = { input->data, end ? (size_t)(end - input->data) : input->bytes };
	size_t taken = part.bytes + (end != NULL);

	input->data += taken;
	input->bytes -= taken;
	return part;
}

char *fuzz_text(struct fuzz_input input)
{
	char *text = strndup((const char *)input.data, input.bytes);

	REQUIRE(text);
	return text;
}

FILE *fuzz_sink(void)
{
	static FILE *sink;

	if (!sink)
		sink = fopen("/dev/null", "w");
	REQUIRE(sink);
	return sink;
}

/* Without O_TRUNC, after which a file system may flush to disk on every close. */
void fuzz_write(const char *path, struct fuzz_input content)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	REQUIRE(fd >= 0);
	REQUIRE(write(fd, content.data, content.bytes) == (ssize_t)content.bytes);
	REQUIRE(ftruncate(fd, (off_t)content.bytes) == 0);
	close(fd);
}

struct kq_device *fuzz_inspect(struct fuzz_input properties, struct fuzz_input gpu_id,
			       struct fuzz_input memory_bank, struct kq_context **context)
{
	static const char *const directories[] = { "topology", "topology/nodes", NODE,
						   NODE "/mem_banks", NODE "/mem_banks/0" };
	static size_t made;
	struct kq_device *device = NULL;

	for (; made < sizeof(directories) / sizeof(directories[0]); made++)
		mkdir(directories[made], 0700);
	fuzz_write(NODE "/properties", properties);
	fuzz_write(NODE "/gpu_id", gpu_id);
	fuzz_write(NODE "/mem_banks/0/properties", memory_bank);
	REQUIRE(kq_open(KQ_OPTS(kq_open_opts, .topology_dir = "topology"), context) == 0);
	if (kq_device_open(*context, 0, KQ_OPTS(kq_device_opts, .flags = KQ_DEVICE_INSPECT),
			   &device))
		REQUIRE(*kq_last_error());
	return device;
}
