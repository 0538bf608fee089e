/* A segment holds the same fixes and stops in several orders. To compare two kinds of row without
 * sorting, each item is hashed and the hashes are added up: the sums are equal if the sets are. */
#include "index/whole/check.h"

#include "index/format/digests.h"
#include "index/format/fixes/footprints.h"
#include "index/format/spans.h"
#include "index/format/tallies.h"
#include "index/read/fetch.h"
#include "index/read/scan-private.h"
#include "model/geo.h"

#define MAX_PROBLEMS 1000
#define CACHE_BYTES (16 << 20)

typedef struct
{
  guint64 n_fixes, fixes, footprints, cells, stops, ends, names, totals;
} Sums;

typedef struct
{
  ScoiiScan *scan;
  ScoiiSource *source;
  ScoiiCheckReport *report;
  Sums sums[SCOII_N_KINDS];
  ScoiiFootprintList footprints; /* of the track under way */
  ScoiiSpan object; /* the first and last time of the object under way, if its count is not 0 */
} Check;

static guint64
mix (guint64 hash, gint64 value)
{
  hash = (hash ^ (guint64)value) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  return hash ^ hash >> 29;
}

static guint64
hash_span (guint32 object, guint32 cell, gint64 first, gint64 last)
{
  return mix (mix (mix (mix (1, object), cell), first), last);
}

static void
complain (Check *check, const char *text)
{
  if (check->report->problems->len < MAX_PROBLEMS)
    g_ptr_array_add (check->report->problems, g_strdup (text));
}

static void
require (Check *check, gboolean holds, const char *problem)
{
  g_autofree char *text = NULL;

  if (holds)
    return;
  text = g_strdup_printf ("segment %" G_GUINT64_FORMAT ": %s", check->source->segment->id, problem);
  complain (check, text);
}

/* Turns the scan's failure into a problem, if it is damage. Returns: whether it was. */
static gboolean
note_damage (Check *check)
{
  GError **error = &check->scan->error;
  gboolean missing = g_error_matches (*error, SCOII_ERROR, SCOII_ERROR_MISSING);

  if (!missing && !g_error_matches (*error, SCOII_ERROR, SCOII_ERROR_DAMAGED))
    return FALSE;
  check->report->saw_missing |= missing;
  complain (check, (*error)->message);
  g_clear_error (error);
  return TRUE;
}

static void
end_object (Check *check)
{
  if (check->object.count)
    check->sums[SCOII_KIND_OBJECT].ends
        += hash_span (check->object.object, 0, check->object.first, check->object.last);
  check->object.count = 0;
}

static void
check_object_track (Check *check, const ScoiiTrack *track, ScoiiFix *fixes)
{
  const guint32 *floors = scoii_scan_get_floors (check->scan, check->source, NULL);
  guint32 stored[SCOII_TRACK_FIXES];
  gboolean located = TRUE;

  if (track->object != check->object.object)
    end_object (check);
  if (!check->object.count)
    check->object = (ScoiiSpan){ track->first, 0, 0, track->object, 1 };
  check->object.last = track->last;

  for (guint i = 0; i < track->n_fixes; i++)
    fixes[i].floor = floors[fixes[i].floor];
  if (!check->source->stale)
    scoii_scan_update_cells (check->scan, check->source, fixes, track->n_fixes);
  for (guint i = 0; i < track->n_fixes; i++)
    if ((stored[i] = fixes[i].cell) != SCOII_OUTSIDE)
      check->sums[SCOII_KIND_OBJECT].cells += hash_span (track->object, stored[i], 0, 0);
  if (!check->source->stale)
    scoii_locator_locate (scoii_scan_get_locator (check->scan), fixes, track->n_fixes);
  for (guint i = 0; i < track->n_fixes; i++)
    located &= stored[i] == fixes[i].cell;
  require (check, located, "a fix is not in the cell that the plan gives");
}

static guint64
sum_footprints (const ScoiiFootprint *footprints, gsize n)
{
  guint64 sum = 0;

  for (const ScoiiFootprint *one = footprints; one < footprints + n; one++)
    {
      const gint64 members[] = { one->box.x0, one->box.y0, one->box.x1,  one->box.y1,
                                 one->block,  one->track,  one->n_fixes, (gint64)one->tiles };
      guint64 hash = hash_span (one->object, one->floor, one->first, one->last);

      for (gsize i = 0; i < G_N_ELEMENTS (members); i++)
        hash = mix (hash, members[i]);
      sum += hash;
    }
  return sum;
}

/* In the space kind, only format 1 has tracks. */
static void
check_tracks (Check *check, ScoiiKind kind, const ScoiiTracks *block, const ScoiiExtent *extent)
{
  Sums *sums = &check->sums[kind];
  gboolean bounded = block->n_fixes == extent->count;

  for (guint32 i = 0; i < block->n_tracks; i++)
    {
      const ScoiiTrack *track = &block->tracks[i];
      ScoiiFix fixes[SCOII_TRACK_FIXES];

      scoii_tracks_decode (block, track, SCOII_WITH_ALL, fixes);
      sums->n_fixes += track->n_fixes;
      for (const ScoiiFix *fix = fixes; fix < fixes + track->n_fixes; fix++)
        {
          sums->fixes += mix (hash_span (fix->object, fix->floor, fix->x, fix->y), fix->time);
          bounded &= fix->time >= track->first && fix->time <= track->last;
        }
      if (kind == SCOII_KIND_SPACE)
        continue;
      check->footprints.n = 0;
      scoii_footprints_add (&check->footprints, fixes, track->n_fixes,
                            track->object == 0 && !*check->source->state->manifest->pages.data[0],
                            block->block.id.number, i);
      sums->footprints += sum_footprints (check->footprints.data, check->footprints.n);
      check_object_track (check, track, fixes);
    }
  require (check, bounded, "a block of fixes lies outside its stated bounds");
}

static void
check_footprints (Check *check, const ScoiiFootprints *block, const ScoiiExtent *extent)
{
  const ScoiiExtent found = scoii_footprints_measure (block->footprints, block->n_footprints);

  if (block->own)
    check_tracks (check, SCOII_KIND_SPACE, block->own, extent);
  else
    check->sums[SCOII_KIND_SPACE].footprints
        += sum_footprints (block->footprints, block->n_footprints);
  require (check,
           found.low >= extent->low && found.high <= extent->high && found.first == extent->first
               && found.last == extent->last && scoii_box_contains (extent->box, found.box),
           "a block of the space index lies outside its stated bounds");
}

/* Whether it is irregular is left out: a roster that is too large for its row loses carries. */
static guint64
hash_digest (ScoiiDigest digest)
{
  return mix (mix (1, (gint64)digest.high), (gint64)(digest.rest | SCOII_DIGEST_MAX_OBJECTS));
}

static void
check_roster (Check *check, guint32 number, const ScoiiRoster *roster)
{
  const gint64 origin = check->source->first,
               tick = scoii_digest_tick (origin, check->source->last);
  Sums *sums = &check->sums[SCOII_KIND_ROSTER];

  for (const ScoiiEntry *entry = roster->entries; entry < roster->entries + roster->n_entries;
       entry++, number++)
    {
      ScoiiDigest digest = scoii_digest_make (entry->name, number, FALSE);

      scoii_digest_set_times (&digest, entry->first - origin, entry->last - origin, tick);
      sums->names += hash_digest (digest);
      sums->ends += hash_span (number, 0, entry->first, entry->last);
    }
}

static void
check_block (Check *check, ScoiiKind kind, guint32 number, gconstpointer block)
{
  const ScoiiManifest *manifest = check->source->state->manifest;
  const ScoiiDigests *digests = block;
  const ScoiiTallies *day = block;
  const ScoiiSpans *spans = block;
  Sums *sums = &check->sums[kind];

  if (kind == SCOII_KIND_OBJECT)
    check_tracks (check, kind, block, &manifest->directories[kind].data[number]);
  else if (kind == SCOII_KIND_SPACE)
    check_footprints (check, block, &manifest->directories[kind].data[number]);
  else if (kind == SCOII_KIND_ROSTER)
    check_roster (check, number * SCOII_ROSTER_PAGE, block);
  else if (kind == SCOII_KIND_TALLY)
    for (guint32 i = 0; i < day->n_tallies; i++)
      sums->totals += day->tallies[i].cell == SCOII_OUTSIDE
                          ? 0
                          : mix (1, day->tallies[i].cell) * day->tallies[i].fixes;
  else if (kind == SCOII_KIND_DIGEST)
    for (guint32 i = 0; i < digests->n_digests; i++)
      sums->names += hash_digest (digests->digests[i]);
  else
    for (const ScoiiSpan *span = spans->spans; span < spans->spans + spans->n_spans; span++)
      {
        sums->totals += mix (1, span->cell) * span->count;
        sums->cells += hash_span (span->object, span->cell, 0, 0) * span->count;
        sums->stops
            += mix (hash_span (span->object, span->cell, span->first, span->last), span->count);
      }
}

static void
check_segment (Check *check)
{
  const ScoiiManifest *manifest = scoii_scan_get_manifest (check->scan, check->source);
  const Sums *sums = check->sums, *master = &sums[SCOII_KIND_OBJECT];
  gboolean whole = !note_damage (check);

  check->report->n_blocks += check->source->segment->n_manifest_rows;
  for (ScoiiKind kind = 0; manifest && kind < SCOII_N_KINDS; kind++)
    {
      gsize n = kind == SCOII_KIND_ROSTER ? manifest->pages.n : manifest->directories[kind].n;

      for (guint32 number = 0; number < n && !check->scan->error; number++)
        {
          gconstpointer block = scoii_scan_get_block (check->scan, check->source, kind, number);

          if (block)
            check_block (check, kind, number, block);
          scoii_block_unref (block);
          whole &= !note_damage (check);
          check->report->n_blocks++;
        }
    }
  end_object (check);
  g_free (check->footprints.data);
  check->report->n_fixes += master->n_fixes;
  if (!manifest || !whole || check->scan->error)
    return;
  require (check, master->n_fixes == check->source->segment->n_fixes,
           "it has not as many fixes as the journal says");
  require (check,
           master->footprints == sums[SCOII_KIND_SPACE].footprints
               || master->fixes == sums[SCOII_KIND_SPACE].fixes,
           "the space index does not agree with the object index");
  require (check, master->cells == sums[SCOII_KIND_CELL].cells,
           "the cell index does not agree with the object index");
  require (check, master->ends == sums[SCOII_KIND_ROSTER].ends,
           "the roster does not agree with the object index");
  require (check, sums[SCOII_KIND_CELL_STOPS].stops == sums[SCOII_KIND_OBJECT_STOPS].stops,
           "the stops by cell do not agree with the stops by object");
  require (check,
           !manifest->directories[SCOII_KIND_DIGEST].n
               || sums[SCOII_KIND_DIGEST].names == sums[SCOII_KIND_ROSTER].names,
           "the digests do not agree with the roster");
  require (check,
           !manifest->directories[SCOII_KIND_TALLY].n
               || sums[SCOII_KIND_TALLY].totals == sums[SCOII_KIND_CELL].totals,
           "the tallies do not agree with the cell index");
}

gboolean
scoii_view_check (const ScoiiView *view, const ScoiiCancel *cancel, ScoiiCheckReport *report,
                  GError **error)
{
  g_autoptr (ScoiiCache) cache = scoii_cache_new (CACHE_BYTES, 0);

  for (gsize i = 0; i < view->n_segments; i++)
    {
      ScoiiView one = *view;
      g_autoptr (ScoiiScan) scan = NULL;

      one.cache = cache;
      one.horizon = SCOII_TIME_MIN;
      one.segments = &view->segments[i];
      one.n_segments = 1;
      one.n_tails = 0;
      scan = scoii_scan_new_background (&one, cancel);
      SCOII_EACH_SOURCE (scan, SCOII_ALL_TIME, source)
        check_segment (&(Check){ .scan = scan, .source = source, .report = report });
      if (!scoii_scan_finish (scan, error))
        return FALSE;
    }
  return TRUE;
}
