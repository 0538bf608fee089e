/* heap.h: a binary heap in an array of any type. These are macros so that the comparison, an
 * expression in the items a and b that says whether a comes first, is compiled into the loop. */
#pragma once

#include <glib.h>

/* Restores the order of the @n items of @heap after the one at @index has grown. */
#define SCOII_HEAP_SINK(heap, n, index, a_first)                                                   \
  for (gsize at_ = (index), child_; (child_ = 2 * at_ + 1) < (n); at_ = child_)                    \
    {                                                                                              \
      __auto_type a = (heap)[MIN (child_ + 1, (n)-1)];                                             \
      __auto_type b = (heap)[child_];                                                              \
                                                                                                   \
      child_ += child_ + 1 < (n) && (a_first);                                                     \
      a = (heap)[child_];                                                                          \
      b = (heap)[at_];                                                                             \
      if (!(a_first))                                                                              \
        break;                                                                                     \
      (heap)[at_] = a;                                                                             \
      (heap)[child_] = b;                                                                          \
    }

/* Restores the order after an item has been put at @index, the end. */
#define SCOII_HEAP_RISE(heap, index, a_first)                                                      \
  for (gsize at_ = (index); at_ > 0; at_ = (at_ - 1) / 2)                                          \
    {                                                                                              \
      __auto_type a = (heap)[at_];                                                                 \
      __auto_type b = (heap)[(at_ - 1) / 2];                                                       \
                                                                                                   \
      if (!(a_first))                                                                              \
        break;                                                                                     \
      (heap)[at_] = b;                                                                             \
      (heap)[(at_ - 1) / 2] = a;                                                                   \
    }
