/* A clock for timeouts and intervals, which never goes back. */
#ifndef ONNXED_BASE_CLOCK_H
#define ONNXED_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline int64_t clock_milliseconds(void)
{
    return (int64_t)(clock_seconds() * 1000);
}

#endif
