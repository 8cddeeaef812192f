/* Telling the child of a fork() from its parent, without a system call. */
#ifndef JPI_FORK_H
#define JPI_FORK_H

/* A number above zero that differs between this process and any child forked after the call. */
unsigned jpi_fork_generation(void);

#endif
