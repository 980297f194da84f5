/* Everything that the model knows about QEMU. */
#ifndef MODEL_QEMU_H
#define MODEL_QEMU_H

#include <stdint.h>

enum qemu_event { QEMU_QUIET, QEMU_SERVED, QEMU_GONE };

/* Runs the command with our PCI device added. QEMU never outlives this process. */
void qemu_start(char **command);
/* Serves one access to the device, waiting that long for it. UINT64_MAX is for ever. */
enum qemu_event qemu_serve(uint64_t timeout_ns);
/* Waits for QEMU to end, and returns its exit status. */
int qemu_wait(void);

/* Our address for the guest's physical one, or NULL. */
void *qemu_guest_ram(uint64_t address);
void qemu_send_msi(uint64_t address, uint32_t data);

#endif
