/* Who an object is across the sources, and where its pieces are. */
#include "index/scan-private.h"
#include "model/sort.h"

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
  ScoiiObject *object;

  if (number < state->objects.n)
    return state->objects.data[number];
  *scoii_vector_push (&state->objects) = object = scoii_scan_alloc (scan, sizeof *object);
  scoii_object_init (scan, object, scoii_names_get (state->names, number), hash);
  object->number = state->first_number + number;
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
  return scan->state->objects.data[number - scan->state->first_number];
}

guint32
scoii_scan_count_objects (const ScoiiScan *scan)
{
  return scan->state->first_number + (guint32)scan->state->objects.n;
}

/* Whether the scan's turn has no name from @first to @last, which is NULL for no end. */
static gboolean
is_out_of_turn (const ScoiiScanState *state, const char *first, const char *last)
{
  return state->from_name
         && ((last && strcmp (last, state->from_name) < 0)
             || (state->to_name && strcmp (first, state->to_name) >= 0));
}

/* Whether the turn needs nothing from the page of a roster that has the object @number. */
static gboolean
skips_page (ScoiiScan *scan, ScoiiSource *source, guint32 number)
{
  const gsize at = number / SCOII_ROSTER_PAGE;
  const ScoiiManifest *manifest;
  ScoiiSourcePage *page;

  if (G_LIKELY (!scan->state->from_name) || source->tail)
    return FALSE;
  page = scoii_scan_get_page (scan, source, number);
  if (!page->out_of_turn && !page->roster && (manifest = scoii_scan_get_manifest (scan, source)))
    page->out_of_turn
        = is_out_of_turn (scan->state, manifest->pages.data[at],
                          at + 1 < manifest->pages.n ? manifest->pages.data[at + 1] : NULL);
  return page->out_of_turn;
}

static gboolean
is_erased (const ScoiiScan *scan, const ScoiiSource *source, const char *name)
{
  const guint64 *slot = source->masked ? g_hash_table_lookup (scan->view->masks, name) : NULL;

  return slot && source->state->basis < *slot;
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
      *piece = (ScoiiPiece){ source, NULL, number,
                             scoii_tail_get_fix (source->tail, object.oldest)->time,
                             scoii_tail_get_fix (source->tail, object.newest)->time };
      *name = object.name;
    }
  else
    {
      const ScoiiRoster *roster = scoii_scan_get_roster (scan, source, number / SCOII_ROSTER_PAGE);
      const ScoiiEntry *entry;

      if (!roster)
        return FALSE;
      entry = &roster->entries[number % SCOII_ROSTER_PAGE];
      *piece = (ScoiiPiece){ source, entry, number, entry->first, entry->last };
      *name = entry->name;
    }
  return !is_erased (scan, source, *name) && !is_out_of_turn (scan->state, *name, *name);
}

/* Returns: the only page of the roster that could have @name. */
static guint32
find_page (const ScoiiManifest *manifest, const char *name)
{
  gsize low = 0;

  for (gsize high = manifest->pages.n; high - low > 1;)
    {
      gsize middle = (low + high) / 2;

      *(strcmp (manifest->pages.data[middle], name) <= 0 ? &low : &high) = middle;
    }
  return (guint32)low;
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
  page = find_page (manifest, object->name);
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

  if (object->home.source == source)
    {
      *piece = object->home;
      return TRUE;
    }
  number = find_number (scan, source, object);
  return number != SCOII_NO_NAME && scoii_scan_get_piece (scan, source, number, piece, &name);
}

/* A fix can be stored twice only where two pieces overlap, or in a tail that has repeats. */
static ScoiiWindow
find_doubt (ScoiiScan *scan, const ScoiiObject *object, const ScoiiPiece *own)
{
  ScoiiWindow span = { own->first, own->last + 1 }, doubt = SCOII_NO_TIME;
  ScoiiSource *source = own->source;
  ScoiiPiece other;

  if (source->tail && !scoii_tail_get_object (source->tail, own->number).in_order
      && scoii_scan_get_order (scan, source, own->number)->had_repeats)
    return span;
  for (source = scan->sources; source < scan->sources + scan->n_sources; source++)
    if (source != own->source && scoii_window_meets (span, source->first, source->last)
        && scoii_scan_find_piece (scan, source, object, &other)
        && scoii_window_meets (span, other.first, other.last))
      doubt = scoii_window_add (doubt, other.first, other.last);
  return doubt;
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
  *member = (ScoiiMember){ .object = object, .doubt = find_doubt (scan, object, &piece) };
  return member;
}

ScoiiMember *
scoii_scan_get_member (ScoiiScan *scan, ScoiiSource *source, guint32 number)
{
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

/* A source's objects by name. A segment numbers them so, and a tail's are sorted here. */
typedef struct
{
  ScoiiSource *source;
  ScoiiKeyed *sorted;
  guint32 at, end;
  ScoiiPiece piece;
  const char *name; /* of the object at @at, or NULL at the end */
} Roll;

static void
start_roll (ScoiiScan *scan, Roll *roll, const char *start)
{
  ScoiiSource *source = roll->source;
  const ScoiiManifest *manifest;
  g_autofree const char **names = NULL;

  if (source->segment)
    {
      if (!(manifest = scoii_scan_get_manifest (scan, source)))
        return;
      roll->at = find_page (manifest, start) * SCOII_ROSTER_PAGE;
      roll->end = source->n_objects;
      return;
    }
  names = g_new (const char *, source->n_objects);
  roll->sorted = g_new (ScoiiKeyed, source->n_objects);
  for (guint32 i = 0; i < source->n_objects; i++)
    if (strcmp (names[i] = scoii_tail_get_name (source->tail, i), start) >= 0)
      roll->sorted[roll->end++].value = i;
  scoii_sort_by_name (roll->sorted, roll->end, names);
}

/* Moves on, if need be, to an object that is wanted. */
static void
settle_roll (ScoiiScan *scan, Roll *roll, ScoiiWindow window, const char *start)
{
  for (; roll->at < roll->end && !scan->error; roll->at++)
    if (scoii_scan_get_piece (scan, roll->source,
                              roll->sorted ? (guint32)roll->sorted[roll->at].value : roll->at,
                              &roll->piece, &roll->name)
        && scoii_window_meets (window, roll->piece.first, roll->piece.last)
        && strcmp (roll->name, start) >= 0)
      return;
  roll->name = NULL;
}

void
scoii_scan_each_object (ScoiiScan *scan, ScoiiWindow window, const char *start,
                        ScoiiObjectFunc visit, gpointer user_data)
{
  g_autofree Roll *rolls = g_new0 (Roll, scan->n_sources + 1);
  Roll *end = rolls;

  start = start ? start : "";
  for (ScoiiSource *source = scan->sources; source < scan->sources + scan->n_sources; source++)
    if (scoii_window_meets (window, source->first, source->last))
      {
        end->source = source;
        start_roll (scan, end, start);
        settle_roll (scan, end++, window, start);
      }
  for (guint count = 1; scoii_scan_continues (scan); count++)
    {
      gboolean release = scan->state->sweeping && count % (16 * SCOII_ROSTER_PAGE) == 0;
      const Roll *least = NULL;
      ScoiiObject object;

      if (release)
        scoii_scan_release_rosters (scan);
      for (Roll *roll = rolls; roll < end; roll++)
        {
          if (release)
            settle_roll (scan, roll, window, start);
          if (roll->name && (!least || strcmp (roll->name, least->name) < 0))
            least = roll;
        }
      if (!least)
        break;
      scoii_object_init (scan, &object, least->name, scoii_name_hash (least->name));
      object.home = least->piece;
      if (object.n_allowed && !visit (&object, user_data))
        break;
      for (Roll *roll = (Roll *)least; roll < end; roll++)
        if (roll->name && strcmp (roll->name, object.name) == 0)
          {
            roll->at++;
            settle_roll (scan, roll, window, "");
          }
    }
  for (Roll *roll = rolls; roll < end; roll++)
    g_free (roll->sorted);
}
