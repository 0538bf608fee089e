/* scratch.h: the readers take paths, so a fuzzer's bytes go in a file in memory. */
#pragma once

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns: (transfer full): a path to @data, until *@fd is closed. */
static inline char *
scratch_file_new (const guint8 *data, gsize size, int *fd)
{
  *fd = memfd_create ("fuzz", 0);
  if (write (*fd, data, size) != (gssize)size)
    g_error ("cannot write the input");
  return g_strdup_printf ("/proc/self/fd/%d", *fd);
}
