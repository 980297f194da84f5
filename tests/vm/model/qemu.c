/*
 * Configuration and BAR accesses arrive over the socket of QEMU's x-pci-proxy-dev, and guest RAM as
 * file descriptors. The proxy's own interrupt needs KVM, so an MSI is a memory write through qtest.
 */
#include "qemu.h"

#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "chip.h"
#include "pci.h"

#define NS_PER_S 1000000000
#define MAX_REGIONS 8

/* The proxy's wire format: structs in the host's layout, a header and then a body. */
enum { SYNC_RAM, REPLY, CONFIG_WRITE, CONFIG_READ, BAR_WRITE, BAR_READ, SET_IRQFD, RESET };

struct header {
	int32_t command;
	uint64_t body_bytes;
};

union body {
	struct {
		uint32_t offset, value, bytes;
	} config;
	struct {
		uint64_t address, value;
		uint32_t bytes;
	} bar;
	struct {
		uint64_t address[MAX_REGIONS], bytes[MAX_REGIONS], offset[MAX_REGIONS];
	} ram;
};

struct message {
	struct header header;
	union body body;
	int fds[MAX_REGIONS];
	size_t fd_count;
};

static struct {
	uint64_t address, bytes;
	uint8_t *host;
} ram[MAX_REGIONS];
static int proxy_fd, qtest_fd;
static pid_t qemu_pid;

void *qemu_guest_ram(uint64_t address)
{
	for (size_t i = 0; i < MAX_REGIONS; i++)
		if (address - ram[i].address < ram[i].bytes)
			return ram[i].host + (address - ram[i].address);
	return NULL;
}

void qemu_send_msi(uint64_t address, uint32_t data)
{
	dprintf(qtest_fd, "writel 0x%" PRIx64 " 0x%x\n", address, data);
}

static void map_ram(const struct message *message)
{
	for (size_t i = 0; i < MAX_REGIONS; i++)
		if (ram[i].bytes)
			munmap(ram[i].host, ram[i].bytes);
	memset(ram, 0, sizeof(ram));
	for (size_t i = 0; i < message->fd_count; i++) {
		ram[i].address = message->body.ram.address[i];
		ram[i].bytes = message->body.ram.bytes[i];
		ram[i].host = mmap(NULL, ram[i].bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
				   message->fds[i], (off_t)message->body.ram.offset[i]);
		if (ram[i].host == MAP_FAILED)
			err(1, "map the guest's RAM");
	}
}

static bool receive(struct message *message)
{
	union {
		char bytes[CMSG_SPACE(sizeof(message->fds))];
		struct cmsghdr header;
	} control;
	struct iovec vector = { &message->header, sizeof(message->header) };
	struct msghdr envelope = { .msg_iov = &vector,
				   .msg_iovlen = 1,
				   .msg_control = &control,
				   .msg_controllen = sizeof(control) };

	if (recvmsg(proxy_fd, &envelope, MSG_WAITALL) != sizeof(message->header))
		return false;
	if (message->header.body_bytes > sizeof(message->body))
		errx(1, "this QEMU's x-pci-proxy-dev speaks an unknown protocol");
	if (envelope.msg_controllen) {
		message->fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(message->fds, CMSG_DATA(&control.header), message->fd_count * sizeof(int));
	}
	return !message->header.body_bytes ||
	       recv(proxy_fd, &message->body, message->header.body_bytes, MSG_WAITALL) > 0;
}

static void reply(uint64_t value)
{
	struct {
		struct header header;
		uint64_t value;
	} message = { { REPLY, sizeof(value) }, value };

	send(proxy_fd, &message, sizeof(message), 0);
}

static void serve(const struct message *message)
{
	const union body *body = &message->body;
	uint64_t answer = 0;

	switch (message->header.command) {
	case SYNC_RAM:
		map_ram(message);
		return;
	case SET_IRQFD:
		return;
	case CONFIG_WRITE:
		pci_config_write(body->config.offset, body->config.bytes, body->config.value);
		break;
	case CONFIG_READ:
		answer = pci_config_read(body->config.offset, body->config.bytes);
		break;
	case BAR_WRITE:
		pci_bar_write(body->bar.address, body->bar.value);
		break;
	case BAR_READ:
		answer = pci_bar_read(body->bar.address);
		break;
	case RESET:
		pci_power_on();
		break;
	default:
		errx(1, "unknown command %d from x-pci-proxy-dev", message->header.command);
	}
	reply(answer);
}

enum qemu_event qemu_serve(uint64_t timeout_ns)
{
	struct pollfd fds[] = { { proxy_fd, POLLIN, 0 }, { qtest_fd, POLLIN, 0 } };
	struct timespec timeout = { (time_t)(timeout_ns / NS_PER_S),
				    (long)(timeout_ns % NS_PER_S) };
	struct message message = { 0 };
	char acknowledgements[1024];

	ppoll(fds, ARRAY_LEN(fds), timeout_ns == UINT64_MAX ? NULL : &timeout, NULL);
	if (fds[1].revents && read(qtest_fd, acknowledgements, sizeof(acknowledgements)) <= 0)
		return QEMU_GONE;
	if (!fds[0].revents)
		return QEMU_QUIET;
	if (!receive(&message))
		return QEMU_GONE;
	serve(&message);
	while (message.fd_count)
		close(message.fds[--message.fd_count]);
	return QEMU_SERVED;
}

static _Noreturn void exec_qemu(char **command, int proxy, int qtest)
{
	char device[64], chardev[64];
	char *added[] = { "-device", device,	"-chardev",
			  chardev,   "-object", "qtest,id=msi,chardev=msi-link,log=none",
			  NULL };
	size_t count = 0;
	char **all;

	while (command[count])
		count++;
	all = calloc(count + ARRAY_LEN(added), sizeof(char *));
	if (!all)
		err(1, "start QEMU");
	snprintf(device, sizeof(device), "x-pci-proxy-dev,id=gpu,addr=%#x,fd=%d", PCI_SLOT, proxy);
	snprintf(chardev, sizeof(chardev), "socket,id=msi-link,fd=%d", qtest);
	memcpy(mempcpy(all, command, count * sizeof(char *)), added, sizeof(added));
	execvp(all[0], all);
	err(1, "%s", all[0]);
}

static void end_qemu_and_exit(int number)
{
	kill(qemu_pid, SIGKILL);
	waitpid(qemu_pid, NULL, 0);
	_exit(128 + number);
}

void qemu_start(char **command)
{
	pid_t parent = getpid();
	int proxy[2], qtest[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, proxy) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, qtest))
		err(1, "socketpair");
	qemu_pid = fork();
	if (qemu_pid < 0)
		err(1, "fork");
	if (!qemu_pid) {
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
			_exit(1);
		close(proxy[0]);
		close(qtest[0]);
		exec_qemu(command, proxy[1], qtest[1]);
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGTERM, end_qemu_and_exit);
	close(proxy[1]);
	close(qtest[1]);
	proxy_fd = proxy[0];
	qtest_fd = qtest[0];
}

int qemu_wait(void)
{
	int status;

	if (waitpid(qemu_pid, &status, 0) < 0)
		err(1, "wait for QEMU");
	if (WIFSIGNALED(status))
		errx(1, "QEMU died: %s", strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status);
}
