/* area.h: finds the fixes in a part of space and time, through the IBSTCode tables and the tails.
 * Erasure, retention and labels are applied. */
#pragma once

#include "index/format/fixes/footprints.h"
#include "index/read/fetch.h"
#include "index/read/object.h"
#include "plan/grid/grid.h"

/* Edges are included. */
typedef struct
{
  ScoiiWindow window;
  ScoiiBox box;           /* with x0 > x1 it crosses the date line */
  const ScoiiGrid *shape; /* or NULL; else a fix must also have a value in it */
  const char *floor;      /* NULL or "" for every floor */
} ScoiiArea;

typedef struct
{
  /* The members that @take reads. SCOII_WITH_PLACES gives the scan's floors; its cells mean
   * nothing. */
  ScoiiWith with;
  /* Gives a fix that is stored several times only once. For scoii_area_visit alone. */
  gboolean distinct;
  /* Gets some fixes of @object, in no particular order. @object lasts as long as the scan. */
  void (*take) (ScoiiObject *object, const ScoiiFix *fixes, gsize n_fixes, gpointer user_data);
  /* May be NULL. Is offered each footprint whose fixes all count and are stored once.
   * Returns: TRUE if that was enough, so that @take need not get them. */
  gboolean (*take_whole) (ScoiiObject *object, const ScoiiFootprint *footprint, gpointer user_data);
  gpointer user_data;
  /* May be NULL. The tracks nearest to it come first, for a visitor that shrinks the area. */
  const ScoiiPoint *centre;
} ScoiiAreaVisitor;

/* Visits every fix in @area. A failure is left in @scan. */
void scoii_area_visit (ScoiiScan *scan, const ScoiiArea *area, const ScoiiAreaVisitor *visitor);

/* The steps of scoii_area_visit, for a caller that chooses the order. */
typedef struct ScoiiAreaReader ScoiiAreaReader;

/* A block of a segment, or a page of a tail. */
typedef struct
{
  guint32 number;
  ScoiiBox box;
} ScoiiAreaPart;

static inline ScoiiBox
scoii_source_get_box (const ScoiiSource *source)
{
  return source->tail ? source->tail->box : source->segment->box;
}

/* @area and @visitor must outlive the reader. The visitor may shrink @area as it goes. Only to read
 * needs one. */
ScoiiAreaReader *scoii_area_reader_new (ScoiiScan *scan, const ScoiiArea *area,
                                        const ScoiiAreaVisitor *visitor);
void scoii_area_reader_free (ScoiiAreaReader *reader);

/* Returns: (transfer none): the parts of @source that may hold a fix in the area, until the next
 * call. */
const ScoiiAreaPart *scoii_area_reader_list (ScoiiAreaReader *reader, ScoiiSource *source,
                                             gsize *n_parts);

/* Visits the fixes in the area from the parts with the rising @numbers. */
void scoii_area_reader_read (ScoiiAreaReader *reader, ScoiiSource *source, const guint32 *numbers,
                             gsize n_numbers);

/* Moves those of @fixes that are in the area to the front. They have the scan's floors.
 * Returns: how many they are. */
gsize scoii_area_reader_keep (ScoiiAreaReader *reader, ScoiiFix *fixes, gsize n_fixes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiAreaReader, scoii_area_reader_free)
