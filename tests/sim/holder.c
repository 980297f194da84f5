/* holder QUEUES [COMMAND]: makes queues on the first GPU, runs a shell command, and destroys them.
 */
#include <stdio.h>
#include <stdlib.h>

#include "client.h"

#define MAX_QUEUES 32

int main(int argc, char **argv)
{
	struct queue queues[MAX_QUEUES];
	unsigned long count = argc > 1 ? strtoul(argv[1], NULL, 10) % (MAX_QUEUES + 1) : 0;
	int status = 0;

	open_gpu(1);
	for (unsigned long i = 0; i < count; i++) {
		queues[i] = queue_arguments(i ? queues : NULL);
		queues[i].id = UINT32_MAX;
		printf("create: %s\n", outcome(create(&queues[i])));
	}
	fflush(stdout);
	if (argc > 2)
		status = system(argv[2]);
	for (unsigned long i = 0; i < count; i++)
		printf("destroy: %s\n", outcome(destroy(queues[i].id)));
	return status != 0;
}
