/* clock.h: a finer clock than GLib's. */
#pragma once

#include <glib.h>
#include <time.h>

/* Nanoseconds of CLOCK_MONOTONIC. */
static inline gint64
now (void)
{
  struct timespec time;

  clock_gettime (CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}
