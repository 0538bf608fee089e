/* search.h: binary search. */
#pragma once

#include <glib.h>

/* Gives the first index @i below @n at which the expression @before is false, or @n. @before must
 * be true for the indexes up to some point, and false from there. The loop has no branch that
 * depends on the data, which the processor would mispredict half the time. */
#define SCOII_SEARCH(n, i, before)                                                                 \
  ({                                                                                               \
    gsize low_ = 0, left_ = (gsize)(n) + 1;                                                        \
    for (; left_ > 1; left_ -= left_ / 2)                                                          \
      {                                                                                            \
        const gsize i = low_ + left_ / 2 - 1;                                                      \
        low_ += (before) ? left_ / 2 : 0;                                                          \
      }                                                                                            \
    low_;                                                                                          \
  })
