/* rows.h: a site's own rows: its head, its journal and its blobs. docs/format.md has the bytes. */
#pragma once

#include "index/format/row.h"
#include "plan/plan.h"

#define SCOII_CLASS_REGISTRY 'c'
#define SCOII_CLASS_HEAD 'h'
#define SCOII_CLASS_JOURNAL 'j'
#define SCOII_CLASS_BLOB 'b'

/* The most that an entry or a chunk holds, leaving room for its header and envelope. */
#define SCOII_ROW_ROOM (SCOII_STORE_MAX_VALUE - 4096)

/* Where a site's rows are, and for how long the caller will wait for them. */
typedef struct
{
  ScoiiStore *store;
  guint32 site;
  const ScoiiCancel *cancel;
} ScoiiRows;

/* The only row of a site that ever changes. */
typedef struct
{
  guint64 watermark;  /* slots up to this may be deleted */
  guint64 checkpoint; /* the slot of the checkpoint, which is not below the watermark */
  guint64 starved;    /* a writer that keeps losing adds to it */
  gboolean deleted;
} ScoiiHead;

gboolean scoii_head_read (const ScoiiRows *rows, ScoiiHead *head, GError **error);

/* Moves the head forwards: each member becomes the greater of its own and @head's. Then sets @head
 * to the result. A missing row is made only for a new site, whose @head has slot 0 and no starved
 * count. */
gboolean scoii_head_raise (const ScoiiRows *rows, ScoiiHead *head, GError **error);

ScoiiKey scoii_slot_key (guint32 site, guint64 slot);

/* Deletes the journal from the slot @first up to the watermark of @head, or to its end if the site
 * is deleted. Adds to *@n_removed. */
gboolean scoii_slots_remove (const ScoiiRows *rows, const ScoiiHead *head, guint64 first,
                             gsize *n_removed, GError **error);

/* A blob is bytes of any size, named by a kind and a slot. Every server that writes one writes the
 * same bytes. */
typedef enum
{
  SCOII_BLOB_CHECKPOINT = 'c',
  SCOII_BLOB_OBJECTS = 'o', /* labels and the blocklist */
  SCOII_BLOB_PLAN = 'p',
} ScoiiBlobKind;

gboolean scoii_blob_write (const ScoiiRows *rows, ScoiiBlobKind kind, guint64 slot,
                           const guint8 *bytes, gsize size, GError **error);
/* Sets *@format to that of its rows. Fails with SCOII_ERROR_MISSING if any of it is absent. */
GBytes *scoii_blob_read (const ScoiiRows *rows, ScoiiBlobKind kind, guint64 slot, guint8 *format,
                         GError **error);

/* Returns: the slot of the blob that has a row with @key. */
guint64 scoii_blob_read_key (const ScoiiKey *key, ScoiiBlobKind *kind);

/* Deletes the blobs that @keep, which may be NULL, does not ask for. Adds to *@n_removed. */
gboolean scoii_blobs_remove (const ScoiiRows *rows, const ScoiiHead *head, ScoiiKeyFunc keep,
                             gconstpointer user_data, gsize *n_removed, GError **error);

/* Reads the plan blob @id from the ScoiiRows @rows. */
ScoiiPlan *scoii_plan_fetch (gconstpointer rows, guint64 id, GError **error);
