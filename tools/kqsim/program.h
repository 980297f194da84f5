/* The program that runs on the machine: starting it, passing signals on, and waiting for it. */
#ifndef KQSIM_PROGRAM_H
#define KQSIM_PROGRAM_H

#include <stdbool.h>
#include <sys/types.h>

struct program {
	pid_t pid;   /* 0 once it has ended */
	int status;  /* as from wait() */
	int signals; /* readable when program_attend() has something to do */
};

/* `label` and `machine` go into its environment. */
void program_start(struct program *program, char **command, const char *label, const char *machine);
/* Returns false when the machine should stop. */
bool program_attend(struct program *program);
/* Ends kqsim by the signal that ended the program, if one did. Returns its exit status. */
int program_finish(const struct program *program);

#endif
