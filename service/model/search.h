/* search.h: binary search. */
#pragma once

#include <glib.h>

/* Gives the first index @i below @n at which the expression @before is false, or @n. @before must
 * be true for the indexes up to some point, and false from there. The loop branches on
 * purpose: the processor then loads the next item early, which is twice as quick in a block
 * that is not in its cache. */
#define SCOII_SEARCH(n, i, before)                                                                 \
  ({                                                                                               \
    gsize low_ = 0;                                                                                \
    for (gsize high_ = (gsize)(n); low_ < high_;)                                                  \
      {                                                                                            \
        const gsize i = low_ + (high_ - low_) / 2;                                                 \
        if (before)                                                                                \
          low_ = i + 1;                                                                            \
        else                                                                                       \
          high_ = i;                                                                               \
      }                                                                                            \
    low_;                                                                                          \
  })
