/* vector.h: a typed array that grows, for loops in which a call to GArray would cost too much.
 * A zeroed vector is empty. Free its data with g_free. */
#pragma once

#include <glib.h>

#define SCOII_VECTOR(Type)                                                                         \
  struct                                                                                           \
  {                                                                                                \
    Type *data;                                                                                    \
    gsize n, capacity;                                                                             \
  }

static inline gpointer
scoii_vector_grow (gpointer data, gsize *capacity, gsize needed, gsize size)
{
  if (G_LIKELY (needed <= *capacity && data))
    return data;
  *capacity = MAX (needed, *capacity * 2 + 16);
  return g_realloc_n (data, *capacity, size);
}

/* Makes room for @more items. Returns: where the next one goes. */
#define scoii_vector_reserve(vector, more)                                                         \
  (((vector)->data = scoii_vector_grow ((vector)->data, &(vector)->capacity, (vector)->n + (more), \
                                        sizeof *(vector)->data))                                   \
   + (vector)->n)

/* Returns: a new last item, to be filled in. */
#define scoii_vector_push(vector)                                                                  \
  ((void)scoii_vector_reserve (vector, 1), &(vector)->data[(vector)->n++])

/* Returns: the item at @index, adding zeroed items up to it if need be. */
#define scoii_vector_at(vector, index)                                                             \
  ({                                                                                               \
    const gsize index_ = (index), n_ = (vector)->n;                                                \
    if (G_UNLIKELY (index_ >= n_))                                                                 \
      {                                                                                            \
        memset (scoii_vector_reserve (vector, index_ + 1 - n_), 0,                                 \
                (index_ + 1 - n_) * sizeof *(vector)->data);                                       \
        (vector)->n = index_ + 1;                                                                  \
      }                                                                                            \
    &(vector)->data[index_];                                                                       \
  })

#define scoii_vector_bytes(vector) ((vector)->capacity * sizeof *(vector)->data)
