/* Ranges that name each call in a profiler. They do nothing if NVTX was missing at build time. */
#ifndef JPI_TRACE_H
#define JPI_TRACE_H

void jpi_trace_begin(const char *name);
void jpi_trace_end(void);

#endif
