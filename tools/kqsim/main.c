/* kqsim: runs a program on a simulated machine with AMD GPUs. */
#include <string.h>

#include "driver/server.h"
#include "options.h"
#include "program.h"

int main(int argc, char **argv)
{
	static struct options options;
	static struct machine machine;
	static struct server *server;
	struct program program = { 0 };

	options_parse(&options, argc, argv);
	machine_start(&machine, &options.config);
	if (options.log_path && !(options.config.log = fopen(options.log_path, "we")))
		quit(EXIT_FAILED, "cannot write the log to %s: %s", options.log_path,
		     strerror(errno));
	server = server_create(&machine);
	program_start(&program, options.command, options.label, server_address(server));
	do
		server_run(server, program.signals);
	while (program_attend(&program));
	server_destroy(server);
	machine_stop(&machine);
	int status = program_finish(&program);

	return !status && machine.failed ? EXIT_FAILED : status;
}
