#include "index/read/object.h"

#include "index/format/digests.h"
#include "index/read/fetch.h"
#include "index/read/marks.h"
#include "index/read/scan-private.h"
#include "index/read/tail-order.h"
#include "model/search.h"

#define FEW_PAGES 8 /* of a roster that costs little to read whole */

/* In a page of members, for an object that is not to be seen. */
static ScoiiMember hidden;

void
scoii_object_init (ScoiiScan *scan, ScoiiObject *object, const char *name, guint64 hash)
{
  GArray *windows = scan->state->windows;
  ScoiiWindow *allowed;

  *object
      = (ScoiiObject){ .name = name, .hash = hash, .n_allowed = 1, .allowed = &scan->state->kept };
  if (!scan->allow)
    return;
  g_array_set_size (windows, 0);
  scan->allow (name, windows, scan->allow_data);
  object->allowed = allowed = (ScoiiWindow *)(gpointer)windows->data;
  object->n_allowed = 0;
  for (guint i = 0; i < windows->len; i++)
    if (allowed[i].to > scan->view->horizon)
      allowed[object->n_allowed++]
          = (ScoiiWindow){ MAX (allowed[i].from, scan->view->horizon), allowed[i].to };
}

static ScoiiObject *
get_object (ScoiiScan *scan, const char *name, guint64 hash)
{
  ScoiiScanState *state = scan->state;
  guint32 number = scoii_names_add_hashed (state->names, name, hash);
  const ScoiiNamedSpan *named;
  ScoiiObject *object;

  if (number < state->objects.n)
    return state->objects.data[number];
  *scoii_vector_push (&state->objects) = object = scoii_scan_alloc (scan, sizeof *object);
  scoii_object_init (scan, object, scoii_names_get (state->names, number), hash);
  object->identity = object->number = scoii_scan_get_first_named (scan) + number;
  if (scan->census && (named = scoii_census_find_span (scan->census, name)))
    {
      object->span = &named->span;
      if ((object->shared = named->mark >= SCOII_MARK_SHARED))
        object->identity = scoii_census_number_shared (scan->census, named->mark);
    }
  if (scan->allow && object->n_allowed)
    {
      gsize bytes = object->n_allowed * sizeof (ScoiiWindow);

      object->allowed = memcpy (scoii_scan_alloc (scan, bytes), object->allowed, bytes);
    }
  scoii_scan_charge (scan, 64);
  return object;
}

ScoiiObject *
scoii_scan_get_object (ScoiiScan *scan, const char *name)
{
  return get_object (scan, name, scoii_name_hash (name));
}

ScoiiObject *
scoii_scan_get_numbered (const ScoiiScan *scan, guint32 number)
{
  return scan->state->objects.data[number - scoii_scan_get_first_named (scan)];
}

guint32
scoii_scan_get_index (const ScoiiScan *scan, const ScoiiObject *object)
{
  return object->number - scan->state->first_number;
}

guint32
scoii_scan_get_first_named (const ScoiiScan *scan)
{
  return scan->state->first_number + scan->state->n_nameless;
}

guint32
scoii_scan_count_objects (const ScoiiScan *scan)
{
  return scoii_scan_get_first_named (scan) + (guint32)scan->state->objects.n;
}

/* Whether the scan's partition has no name from @first to @last, which is NULL for no end. */
static gboolean
is_outside_partition (const ScoiiScanState *state, const char *first, const char *last)
{
  return state->from_name
         && ((last && strcmp (last, state->from_name) < 0)
             || (state->to_name && strcmp (first, state->to_name) >= 0));
}

/* Whether the partition needs nothing from the page of a roster that has the object @number. */
static gboolean
skips_page (ScoiiScan *scan, ScoiiSource *source, guint32 number)
{
  const gsize at = number / SCOII_ROSTER_PAGE;
  const ScoiiManifest *manifest;
  ScoiiSourcePage *page;

  if (G_LIKELY (!scan->state->from_name) || source->tail)
    return FALSE;
  page = scoii_scan_get_page (scan, source, number);
  if (!page->outside_partition && !page->roster
      && (manifest = scoii_scan_get_manifest (scan, source)))
    page->outside_partition
        = is_outside_partition (scan->state, manifest->pages.data[at],
                                at + 1 < manifest->pages.n ? manifest->pages.data[at + 1] : NULL);
  return page->outside_partition;
}

/* Sets the piece's holes. Returns: FALSE if all of it is erased. */
static gboolean
apply_masks (ScoiiScan *scan, ScoiiPiece *piece, const char *name)
{
  ScoiiHoles holes = piece->source->holes;

  holes.own = g_hash_table_lookup (scan->view->masks, name);

  ScoiiMasked own = scoii_masks_hide (holes.own, holes.basis, piece->first, piece->last);
  ScoiiMasked common = scoii_masks_hide (holes.common, holes.basis, piece->first, piece->last);
  if (own == SCOII_MASKED_SOME)
    piece->holes = memcpy (scoii_scan_alloc (scan, sizeof holes), &holes, sizeof holes);
  else if (common == SCOII_MASKED_SOME)
    piece->holes = &piece->source->holes;
  return MAX (own, common) != SCOII_MASKED_ALL;
}

gboolean
scoii_scan_get_piece (ScoiiScan *scan, ScoiiSource *source, guint32 number, ScoiiPiece *piece,
                      const char **name)
{
  *name = "";
  if (skips_page (scan, source, number))
    return FALSE;
  if (source->tail)
    {
      ScoiiTailObject object = scoii_tail_get_object (source->tail, number);

      if (!object.in_order)
        {
          const ScoiiTailOrder *order = scoii_scan_get_order (scan, source, number);

          object.oldest = order->indexes[0];
          object.newest = order->indexes[order->n_fixes - 1];
        }
      *piece = (ScoiiPiece){ source,
                             NULL,
                             number,
                             scoii_tail_get_fix (source->tail, object.oldest)->time,
                             scoii_tail_get_fix (source->tail, object.newest)->time,
                             .holes = NULL };
      *name = object.name;
    }
  else
    {
      const ScoiiRoster *roster = scoii_scan_get_roster (scan, source, number / SCOII_ROSTER_PAGE);
      const ScoiiEntry *entry;

      if (!roster)
        return FALSE;
      entry = &roster->entries[number % SCOII_ROSTER_PAGE];
      *piece = (ScoiiPiece){
        source, entry, number, entry->first, entry->last, NULL, scan->state->releases
      };
      *name = entry->name;
    }
  return (!source->masked || apply_masks (scan, piece, *name))
         && !is_outside_partition (scan->state, *name, *name);
}

/* Most objects are in few segments, and a block of digests is far cheaper than a roster's page. */
static gboolean
may_have (ScoiiScan *scan, ScoiiSource *source, const char *name)
{
  const ScoiiDirectory *directory = scoii_scan_get_directory (scan, source, SCOII_KIND_DIGEST);
  const ScoiiDigest digest = scoii_digest_make (name, 0, FALSE);
  const gint64 rank = scoii_digest_get_rank (digest);
  gboolean found = directory->n == 0;

  for (gsize at = SCOII_SEARCH (directory->n, i, directory->data[i].last < rank);
       !found && at < directory->n && directory->data[at].first <= rank; at++)
    {
      const ScoiiDigests *block
          = scoii_scan_get_block (scan, source, SCOII_KIND_DIGEST, (guint32)at);

      found = block && scoii_digests_hold (block, digest);
      scoii_block_unref (block);
    }
  return found;
}

static guint32
find_number (ScoiiScan *scan, ScoiiSource *source, const ScoiiObject *object)
{
  const ScoiiManifest *manifest;
  const ScoiiRoster *roster;
  const ScoiiEntry *entry;
  guint32 page;

  if (source->tail)
    return scoii_tail_find_object (source->tail, object->name, object->hash);
  if (!(manifest = scoii_scan_get_manifest (scan, source)))
    return SCOII_NO_NAME;
  page = scoii_manifest_find_page (manifest, object->name);
  if (manifest->pages.n > FEW_PAGES
      && !scoii_scan_get_page (scan, source, page * SCOII_ROSTER_PAGE)->roster
      && !may_have (scan, source, object->name))
    return SCOII_NO_NAME;
  if (!(roster = scoii_scan_get_roster (scan, source, page))
      || !(entry = scoii_roster_find (roster, object->name, object->hash)))
    return SCOII_NO_NAME;
  return page * SCOII_ROSTER_PAGE + (guint32)(entry - roster->entries);
}

gboolean
scoii_scan_find_piece (ScoiiScan *scan, ScoiiSource *source, const ScoiiObject *object,
                       ScoiiPiece *piece)
{
  const char *name;
  guint32 number;

  if (object->home.source == source
      && (source->tail || object->home.releases == scan->state->releases))
    {
      *piece = object->home;
      return TRUE;
    }
  if (object->span && !scoii_window_meets (*object->span, source->first, source->last))
    return FALSE;
  number = object->home.source == source ? object->home.number : find_number (scan, source, object);
  return number != SCOII_NO_NAME
         && (!object->span || !source->census || source->census->marks[number] == SCOII_MARK_NAMED)
         && scoii_scan_get_piece (scan, source, number, piece, &name);
}

/* A fix can be stored twice only where two pieces overlap, or in a tail that has repeats. */
static ScoiiWindow
find_repeats (ScoiiScan *scan, const ScoiiObject *object, const ScoiiPiece *own)
{
  ScoiiWindow span = { own->first, own->last + 1 }, repeats = SCOII_NO_TIME;
  ScoiiSource *source = own->source;
  ScoiiPiece other;

  if (source->tail && !scoii_tail_get_object (source->tail, own->number).in_order
      && scoii_scan_get_order (scan, source, own->number)->had_repeats)
    return span;
  SCOII_EACH_SOURCE (scan, span, rival)
    if (rival != source && scoii_scan_find_piece (scan, rival, object, &other)
        && scoii_window_meets (span, other.first, other.last))
      repeats = scoii_window_add (repeats, other.first, other.last);
  return repeats;
}

static ScoiiMember *
make_member (ScoiiScan *scan, ScoiiSource *source, guint32 number)
{
  ScoiiMember *member;
  ScoiiObject *object;
  ScoiiPiece piece;
  const char *name;

  if (!scoii_scan_get_piece (scan, source, number, &piece, &name))
    return &hidden;
  object = get_object (scan, name, piece.entry ? piece.entry->hash : scoii_name_hash (name));
  if (!object->n_allowed)
    return &hidden;
  object->home = piece;
  member = scoii_scan_alloc (scan, sizeof *member);
  *member = (ScoiiMember){ object, scan->state->n_members++, find_repeats (scan, object, &piece),
                           piece.holes };
  return member;
}

static ScoiiMember *
lend_member (ScoiiScan *scan, ScoiiSource *source, guint32 number, guint32 mark)
{
  ScoiiScanState *state = scan->state;

  if (G_UNLIKELY (!state->lent))
    {
      state->lent = scoii_scan_alloc (scan, sizeof *state->lent);
      *state->lent = (ScoiiMember){ scoii_scan_alloc (scan, sizeof (ScoiiObject)),
                                    .repeats = SCOII_NO_TIME };
    }

  ScoiiObject *object = state->lent->object;
  if (G_UNLIKELY (object->home.source != source))
    *object = (ScoiiObject){ .name = "?",
                             .n_allowed = 1,
                             .allowed = &state->kept,
                             .nameless = TRUE,
                             .home = { source, .first = source->first, .last = source->last } };
  object->home.number = number;
  object->shared = mark != SCOII_MARK_OWN;
  object->identity = object->number = scoii_census_number (scan->census, source->census, number);
  object->class = source->census->classes ? source->census->classes[number] : 0;
  return state->lent;
}

ScoiiMember *
scoii_scan_get_member (ScoiiScan *scan, ScoiiSource *source, guint32 number)
{
  const guint32 mark = source->census ? source->census->marks[number] : SCOII_MARK_NAMED;

  if (mark != SCOII_MARK_NAMED)
    return mark != SCOII_MARK_ABSENT && scan->takes_nameless
               ? lend_member (scan, source, number, mark)
               : NULL;

  ScoiiSourcePage *page = scoii_scan_get_page (scan, source, number);
  ScoiiMember **member;

  if (G_UNLIKELY (!page->members) && skips_page (scan, source, number))
    return NULL;
  if (G_UNLIKELY (!page->members))
    page->members
        = scoii_scan_alloc (scan, MIN (source->n_objects, SCOII_ROSTER_PAGE) * sizeof *member);
  member = &page->members[number % SCOII_ROSTER_PAGE];
  if (G_UNLIKELY (!*member))
    *member = scan->error ? &hidden : make_member (scan, source, number);
  return *member == &hidden ? NULL : *member;
}
