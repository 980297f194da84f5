/* Takes the shim's connections, and runs the machine between them. */
#ifndef KQSIM_SERVER_H
#define KQSIM_SERVER_H

#include "machine.h"

struct server;

struct server *server_create(struct machine *machine);
/* The value for MACHINE_VARIABLE. */
const char *server_address(const struct server *server);
/* Serves until `fd` is readable. */
void server_run(struct server *server, int fd);
/* Kills every process that still runs on the machine. */
void server_destroy(struct server *server);

#endif
