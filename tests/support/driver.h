/* Streams and graphs, through a CUDA driver that is loaded only where there is a GPU.
 *
 *     begin_capture();
 *     OK(jp_scan(q, ...));
 *     Graph *graph = end_capture();
 *     upload(...);
 *     replay(graph);
 *     EXPECT_ITEMS(...);
 */
#ifndef TEST_DRIVER_H
#define TEST_DRIVER_H

typedef struct Graph Graph;

/* The stream of the test's queue; NULL on the cpu back end. */
void *test_stream(void);

/* A non-blocking stream. Like a graph, it lasts until the scope ends (buffers.h). */
void *open_stream(void);

/* Between these two, calls on the test's stream are recorded and not run. Make buffers before. */
void begin_capture(void);
Graph *end_capture(void);

/* Queues the graph on the test's stream. */
void replay(const Graph *graph);

int kernels_in(const Graph *graph);

/* For the fixture. */
void open_driver(void);
void abandon_capture(void);

#endif
