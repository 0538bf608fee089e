/* The payload of any row of a segment, or a batch. The first byte is its kind, or 15. */
#include "fuzz.h"

#include "index/format/batch.h"
#include "index/format/digests.h"
#include "index/format/fixes/footprints.h"
#include "index/format/manifest.h"
#include "index/format/roster.h"
#include "index/format/spans.h"
#include "index/format/tallies.h"

static const ScoiiBounds bounds = { 3, 2, 5 };

static void
ignore_stop (G_GNUC_UNUSED const ScoiiStop *stop, G_GNUC_UNUSED gpointer data)
{
}

static gpointer
read_tracks (GBytes *bytes, ScoiiReader *reader)
{
  ScoiiTracks *block = scoii_tracks_parse (bytes, reader, bounds);

  for (guint32 i = 0; block && i < block->n_tracks; i++)
    {
      ScoiiFix fixes[SCOII_TRACK_FIXES];

      scoii_tracks_decode (block, &block->tracks[i], SCOII_WITH_ALL, fixes);
      for (const ScoiiFix *fix = fixes; fix < fixes + block->tracks[i].n_fixes; fix++)
        g_assert (fix->object < bounds.objects && fix->floor < bounds.floors
                  && fix->cell < bounds.cells);
    }
  return block;
}

static gpointer
read_footprints (GBytes *bytes, ScoiiReader *reader)
{
  ScoiiFootprints *block = scoii_footprints_parse (bytes, reader, bounds);

  for (guint32 i = 0; block && i < block->n_footprints; i++)
    {
      const ScoiiFootprint *footprint = &block->footprints[i];

      g_assert (footprint->object < bounds.objects && footprint->floor < bounds.floors);
      g_assert (!scoii_footprint_meets (footprint, footprint->box) || footprint->tiles);
    }
  return block;
}

static gpointer
read_roster (ScoiiReader *reader)
{
  ScoiiRoster *roster
      = scoii_roster_parse (reader, bounds.objects, bounds.floors, bounds.cells - 1);
  g_autoptr (ScoiiAtlas) atlas = scoii_atlas_new (SCOII_METRES, NULL, 0, NULL, 0);
  g_autoptr (ScoiiLocator) locator = scoii_locator_new (atlas);

  for (guint32 i = 0; roster && i < 2 * roster->n_entries; i++)
    {
      const ScoiiEntry *entry = &roster->entries[i / 2];
      ScoiiSettings settings = SCOII_DEFAULT_SETTINGS;
      g_auto (ScoiiTimeline) timeline;

      /* A carry has another form when nothing is placed. */
      settings.accuracy *= i % 2;
      scoii_timeline_init (&timeline, settings, ignore_stop, NULL);
      scoii_timeline_bind (&timeline, locator, NULL);
      g_assert (scoii_roster_find (roster, entry->name, entry->hash));
      scoii_timeline_load (&timeline, entry->carry_out.bytes, entry->carry_out.size,
                           bounds.cells - 1);
      scoii_timeline_finish (&timeline, SCOII_ENDED_OPEN);
    }
  return roster;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  guint8 *copy = g_malloc0 (size + 9);
  g_autoptr (GBytes) bytes = g_bytes_new_take (memcpy (copy, data, size), size + 9);
  ScoiiReader reader = scoii_reader_of (copy, size);
  const guint64 choice = scoii_get_unsigned (&reader) % 16;
  const ScoiiKind kind = (ScoiiKind)MIN (choice, SCOII_N_KINDS);
  g_auto (ScoiiBatch) batch = { 0 };
  ScoiiBlock *block = NULL;

  if (kind == SCOII_KIND_OBJECT)
    block = read_tracks (bytes, &reader);
  else if (kind == SCOII_KIND_SPACE)
    block = read_footprints (bytes, &reader);
  else if (kind == SCOII_KIND_ROSTER)
    block = read_roster (&reader);
  else if (kind == SCOII_KIND_MANIFEST)
    block = (gpointer)scoii_manifest_parse (&reader,
                                            &(ScoiiSegmentInfo){ .n_objects = bounds.objects });
  else if (kind == SCOII_KIND_DIGEST)
    block = (gpointer)scoii_digests_parse (&reader, bounds.objects);
  else if (kind == SCOII_KIND_TALLY)
    block = (gpointer)scoii_tallies_parse (&reader, bounds.cells - 1);
  else if (kind == SCOII_N_KINDS)
    scoii_batch_decode (&reader, &batch);
  else
    block = (gpointer)scoii_spans_parse (&reader, kind, bounds);
  if (block)
    block->free (block);
  return 0;
}
