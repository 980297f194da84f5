/*
 * tenants PROCESSES QUEUES HABIT COMMAND...: runs the command while other programs use the GPU.
 * Queue q of process p has priority 4p + q. Each process prints a line of JSON on stderr for each
 * queue, from what libkq says. Habits:
 *   idle     nothing more
 *   park     the last queue is parked
 *   backlog  the first queue has BACKLOG_PACKETS behind a barrier that never opens
 *   sdma     an SDMA queue too
 *   crowd    waves keep a third of a gfx90a's slots
 *   trickle  one work-group keeps running
 *   churn    one more queue comes and goes
 *   fork     children come and go
 */
#include <kq.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PRIORITIES = 16, BACKLOG_PACKETS = 10, HABIT_PERIOD_MS = 120 };
enum { DISPATCHES = 1000, GROUP_ITEMS = 256, CROWD_GROUPS = 280 };

static const char *habit;

static void must(int result)
{
	if (result >= 0)
		return;
	fprintf(stderr, "tenants: %s\n", kq_last_error());
	_exit(1);
}

static bool has_habit(const char *name)
{
	return strcmp(habit, name) == 0;
}

static struct kq_queue *create(struct kq_device *device, unsigned priority, bool parked)
{
	struct kq_queue *queue;
	struct kq_queue_info info = { .size = sizeof(info) };

	must(kq_queue_create(device, priority, parked ? 0 : 100, NULL, &queue));
	must(kq_queue_get_info(queue, &info));
	fprintf(stderr, "{\"host_pid\": %d, \"ring\": \"%#llx\", \"priority\": %u}\n", getpid(),
		(unsigned long long)info.ring_addr, priority);
	return queue;
}

static void block(struct kq_device *device, struct kq_queue *queue)
{
	struct kq_signal *never;

	must(kq_signal_create(device, NULL, &never));
	for (unsigned i = 0; i <= BACKLOG_PACKETS; i++)
		must(kq_queue_barrier(queue, KQ_OPTS(kq_barrier_opts, .after = never), NULL));
}

static void keep_running(struct kq_device *device, struct kq_queue *queue, uint32_t groups)
{
	struct kq_module *module;
	struct kq_kernel *doze;

	must(kq_module_load_file(device, DOZE_CODE, NULL, &module));
	must(kq_module_find_kernel(module, "doze", &doze));
	for (unsigned i = 0; i < DISPATCHES; i++)
		must(kq_queue_dispatch(queue, doze,
				       KQ_OPTS(kq_dispatch_opts,
					       .grid_items = { groups * GROUP_ITEMS },
					       .group_items = { GROUP_ITEMS }),
				       NULL));
}

static bool ended(int end_fd)
{
	return poll(&(struct pollfd){ .fd = end_fd, .events = POLLIN }, 1, HABIT_PERIOD_MS) != 0;
}

static void keep_habit(struct kq_device *device, int end_fd)
{
	struct kq_queue *extra = NULL;

	while (!ended(end_fd)) {
		if (has_habit("fork") && fork() == 0)
			_exit(0);
		wait(NULL);
		if (extra) {
			must(kq_queue_destroy(extra));
			extra = NULL;
		} else if (has_habit("churn")) {
			must(kq_queue_create(device, KQ_PRIORITY_NORMAL, 100, NULL, &extra));
		}
	}
}

static _Noreturn void be_tenant(unsigned process, unsigned count, int ready_fd, int end_fd)
{
	struct kq_context *context;
	struct kq_device *device;
	struct kq_queue *queue;

	must(kq_open(NULL, &context));
	must(kq_device_open(context, 0, NULL, &device));
	for (unsigned q = 0; q < count; q++) {
		queue = create(device, (4 * process + q) % PRIORITIES,
			       has_habit("park") && q == count - 1);
		if (q == 0 && has_habit("backlog"))
			block(device, queue);
		if (has_habit("crowd") || has_habit("trickle"))
			keep_running(device, queue, has_habit("crowd") ? CROWD_GROUPS : 1);
	}
	if (has_habit("sdma"))
		must(kq_queue_create(device, KQ_PRIORITY_NORMAL, 100,
				     KQ_OPTS(kq_queue_opts, .flags = KQ_QUEUE_SDMA), &queue));
	if (write(ready_fd, "", 1) == 1)
		keep_habit(device, end_fd);
	must(kq_close(context));
	_exit(0);
}

static bool start_tenant(unsigned process, unsigned count, const int *end_pipe)
{
	int ready_pipe[2];
	char byte;

	if (pipe(ready_pipe))
		return false;
	if (fork() == 0) {
		close(end_pipe[1]);
		be_tenant(process, count, ready_pipe[1], end_pipe[0]);
	}
	close(ready_pipe[1]);

	bool ready = read(ready_pipe[0], &byte, 1) == 1;

	close(ready_pipe[0]);
	return ready;
}

static int run(char **command)
{
	int status;
	pid_t child = fork();

	if (child == 0) {
		execvp(command[0], command);
		_exit(127);
	}
	return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int main(int argc, char **argv)
{
	int end_pipe[2];
	bool ready = true;

	if (argc < 5 || pipe(end_pipe))
		return 2;
	habit = argv[3];
	for (unsigned p = 0; ready && p < strtoul(argv[1], NULL, 10); p++)
		ready = start_tenant(p, (unsigned)strtoul(argv[2], NULL, 10), end_pipe);

	int status = ready ? run(argv + 4) : 1;

	close(end_pipe[1]);
	while (wait(NULL) > 0)
		continue;
	return status;
}
