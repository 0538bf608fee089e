/* fix-batch.h: gathers the rows of a reader into columns, and remembers where each came from. */
#pragma once

#include <scoii/v1/common.pb-c.h>

#include "readers/positions/dictionary.h"

/* A row that could not be read. */
typedef struct
{
  guint64 line;
  guint before; /* the index of the next fix in the batch */
  char *reason;
} ScoiiRefusal;

/* Where a batch came from: what is needed to name its rejected rows once the server has answered.
 */
typedef struct
{
  guint n_fixes;
  GArray *jumps;    /* private */
  GArray *refusals; /* ScoiiRefusal, in order */
  /* With keep_sources, the text of each fix and each refusal, in the file's order. */
  GPtrArray *sources;
  GStringChunk *storage; /* private */
} ScoiiOrigin;

guint64 scoii_origin_get_line (const ScoiiOrigin *origin, guint fix);
void scoii_origin_free (ScoiiOrigin *origin);

/* Takes a batch, which may have only refusals. @fixes is borrowed, and its cells may be replaced
 * with other allocated strings. @origin: (transfer full). */
typedef gboolean (*ScoiiBatchFunc) (Scoii__V1__FixColumns *fixes, ScoiiOrigin *origin,
                                    gpointer user_data, GError **error);

typedef struct
{
  ScoiiField object, floor, cell; /* each with its padding; a cell takes the place of x and y */
  gint64 time;
  gint32 x, y;
} ScoiiReadFix;

/* Whoever writes straight into the columns then calls scoii_fix_batch_extend(). */
typedef struct
{
  guint size, capacity;
  gboolean keep_sources;
  gsize bytes; /* of the sources and the refusals */
  guint64 next_line;
  guint32 *object_index, *floor_index, *cell_index;
  gint64 *time;
  gint32 *x, *y;
  ScoiiDictionary objects, floors, cells;
  ScoiiOrigin *origin;
} ScoiiFixBatch;

void scoii_fix_batch_init (ScoiiFixBatch *batch, guint capacity, gboolean keep_sources);
void scoii_fix_batch_clear (ScoiiFixBatch *batch);

/* @reason: (transfer full). */
void scoii_fix_batch_refuse (ScoiiFixBatch *batch, const ScoiiRow *row, char *reason);
void scoii_fix_batch_add (ScoiiFixBatch *batch, const ScoiiRow *row, const ScoiiReadFix *fix);
/* Takes in the @count fixes that follow the last in the columns, from @line on. */
void scoii_fix_batch_extend (ScoiiFixBatch *batch, guint64 line, guint count);

/* Gives the batch to @take, unless there is nothing in it, and empties it. */
gboolean scoii_fix_batch_pass (ScoiiFixBatch *batch, const ScoiiRowReader *reader,
                               ScoiiBatchFunc take, gpointer user_data, GError **error);

/* The limit on text keeps a request well under the server's. */
static inline gboolean
scoii_fix_batch_is_full (const ScoiiFixBatch *batch)
{
  return batch->size == batch->capacity
         || batch->bytes + batch->objects.bytes + batch->floors.bytes + batch->cells.bytes
                > 4 << 20;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiOrigin, scoii_origin_free)
