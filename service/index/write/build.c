/* Folds, merges and rewrites. One pass by object writes the fixes and their counts, and passes the
 * fixes on to a conveyor, which makes the other kinds of row. */
#include "index/write/build.h"

#include "index/read/cursor.h"
#include "index/read/fetch.h"
#include "index/read/scan-private.h"
#include "index/write/blocks.h"
#include "index/write/conveyor.h"
#include "model/limits.h"

/* A parcel ends with an object once it has so many fixes, and inside one at twice as many. */
#define PARCEL_FIXES (4 * SCOII_BLOCK_FIXES)
#define LONGEST_SPAN (SCOII_DAY / 6)

typedef struct
{
  ScoiiScan *scan;
  ScoiiSegmentWriter writer;
  ScoiiSegmentInfo *info;
  SCOII_VECTOR (guint32) floors; /* by the scan's number: the segment's, plus one */

  /* The object under way. */
  const ScoiiObject *object;
  guint32 number;
  guint64 n_fixes;
  gint64 last;

  SCOII_VECTOR (ScoiiFix) block; /* not yet written */
  ScoiiConveyor *conveyor;
  ScoiiParcel *parcel;

  SCOII_VECTOR (ScoiiSpan) counts;
  guint32 *open_counts; /* by cell: its row in @counts, plus one, if that is past @closed_counts */
  gsize closed_counts;
  gint64 counts_since;
  gboolean counts_due;
} SegmentBuild;

static void
tile_counts (SegmentBuild *build)
{
  scoii_write_by_cell (&build->writer, SCOII_KIND_CELL, build->counts.data, build->counts.n);
  build->counts.n = build->closed_counts = 0;
  memset (build->open_counts, 0, (build->writer.manifest->n_cells + 1) * sizeof (guint32));
}

/* A row counts an object's fixes in a cell among SCOII_TRACK_FIXES of them, so cutting it means
 * decoding just those. Fixes of one instant stay in one row, or a reader could not tell the rows
 * apart by time. */
static void
count_fixes (SegmentBuild *build, const ScoiiFix *fixes, gsize n)
{
  for (gsize i = 0, start; i < n;)
    {
      const guint32 cell = fixes[i].cell;
      const gint64 time = fixes[i].time, before = i ? fixes[i - 1].time : build->last;
      guint32 *open = &build->open_counts[cell];

      if ((build->counts_due || time - build->counts_since > LONGEST_SPAN) && time != before)
        {
          if (build->counts.n >= SCOII_TILED_SPANS)
            tile_counts (build);
          build->closed_counts = build->counts.n;
          build->counts_since = time;
          build->counts_due = FALSE;
        }
      for (start = i++; i < n && fixes[i].cell == cell; i++)
        if (fixes[i].time - build->counts_since > LONGEST_SPAN)
          break;
      if (cell == SCOII_OUTSIDE)
        {
          build->info->n_outside += i - start;
          continue;
        }
      if (*open <= build->closed_counts)
        {
          *scoii_vector_push (&build->counts) = (ScoiiSpan){ time, time, cell, build->number, 0 };
          *open = (guint32)build->counts.n;
        }
      build->counts.data[*open - 1].last = fixes[i - 1].time;
      build->counts.data[*open - 1].count += (guint32)(i - start);
    }
}

static guint32
add_floor (SegmentBuild *build, guint32 floor)
{
  ScoiiManifest *manifest = build->writer.manifest;

  *scoii_vector_push (&manifest->floors) = scoii_scan_get_floor_name (build->scan, floor);
  return *scoii_vector_at (&build->floors, floor) = (guint32)manifest->floors.n;
}

/* Appends @fixes to the block and the parcel, with the segment's numbers. */
static void
adopt (SegmentBuild *build, const ScoiiFix *fixes, gsize n)
{
  ScoiiFix *out = scoii_vector_reserve (&build->block, n);

  for (gsize i = 0; i < n; i++)
    {
      guint32 floor = fixes[i].floor < build->floors.n ? build->floors.data[fixes[i].floor] : 0;

      out[i] = fixes[i];
      out[i].floor = (G_LIKELY (floor) ? floor : add_floor (build, fixes[i].floor)) - 1;
      out[i].object = build->number;
    }
  memcpy (scoii_vector_reserve (&build->parcel->fixes, n), out, n * sizeof *out);
  build->block.n += n;
  build->parcel->fixes.n += n;
}

static void
write_fixes (SegmentBuild *build)
{
  if (!build->info->base && build->block.n)
    scoii_write_object_fixes (&build->writer, build->block.data, build->block.n);
  build->block.n = 0;
}

static void
begin_track (SegmentBuild *build)
{
  build->counts_due = TRUE;
  if (build->block.n >= SCOII_BLOCK_FIXES)
    write_fixes (build);
  if (build->parcel->fixes.n < (build->n_fixes ? 2 * PARCEL_FIXES : PARCEL_FIXES))
    return;
  build->parcel->cut = build->n_fixes > 0;
  build->parcel = scoii_conveyor_pass (build->conveyor, build->parcel);
  build->parcel->cut = FALSE;
  if (!build->scan->error)
    build->scan->error = g_steal_pointer (&build->parcel->error);
}

static void
begin_object (SegmentBuild *build)
{
  const char *name = build->object->name;

  g_string_append_len (build->parcel->names, name, (gssize)strlen (name) + 1);
  build->last = SCOII_TIME_MIN;
  build->writer.anonymous |= !*name;
}

static gboolean
add_fixes (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  SegmentBuild *build = data;

  for (gsize n; n_fixes > 0; fixes += n, n_fixes -= n)
    {
      n = MIN (n_fixes, SCOII_TRACK_FIXES - build->n_fixes % SCOII_TRACK_FIXES);
      if (build->n_fixes % SCOII_TRACK_FIXES == 0)
        begin_track (build);
      if (!build->n_fixes)
        begin_object (build);
      count_fixes (build, fixes, n);
      adopt (build, fixes, n);
      build->last = fixes[n - 1].time;
      build->n_fixes += n;
      build->info->n_fixes += n;
    }
  return !build->scan->error;
}

static gboolean
add_object (const ScoiiObject *object, gpointer data)
{
  SegmentBuild *build = data;

  build->object = object;
  build->n_fixes = 0;
  scoii_object_read (build->scan, object, SCOII_ALL_TIME, TRUE, add_fixes, build);
  build->number += build->n_fixes > 0;
  return !build->scan->error;
}

static void
run_build (SegmentBuild *build)
{
  scoii_scan_each_object (build->scan, build->scan->state->kept, "", add_object, build);
  write_fixes (build);
  build->parcel->last = TRUE;
  if (!build->parcel->error)
    scoii_scan_finish (build->scan, &build->parcel->error);
  scoii_conveyor_pass (build->conveyor, build->parcel);

  tile_counts (build);
  g_clear_pointer (&build->counts.data, g_free);
  scoii_write_space (&build->writer);
  scoii_conveyor_end (build->conveyor);
  scoii_write_end (&build->writer);
}

/* Takes from the base what its companion shares with it. */
static void
share_fixes (SegmentBuild *build)
{
  ScoiiScan *scan = build->scan;
  ScoiiSource *source = scoii_scan_next_source (scan, NULL, SCOII_ALL_TIME);
  const ScoiiManifest *manifest = source ? scoii_scan_get_manifest (scan, source) : NULL;
  guint32 n_floors;

  if (!manifest)
    return;

  const guint32 *floors = scoii_scan_get_floors (scan, source, &n_floors);
  for (guint32 i = 0; i < n_floors; i++)
    add_floor (build, floors[i]);
  for (ScoiiKind kind = 0; kind < SCOII_N_KINDS; kind++)
    for (gsize i = 0; scoii_kind_has_fixes (kind) && i < manifest->directories[kind].n; i++)
      *scoii_vector_push (&build->writer.manifest->directories[kind])
          = manifest->directories[kind].data[i];
  build->info->base_cells = manifest->n_cells;
  build->info->box = source->segment->box;
}

/* Writes the fixes of @inside that lie in @window. @outside has the segments that their stops may
 * carry on from. Set the id of @info, its basis and any base. */
static gboolean
build_segment (const ScoiiView *inside, const ScoiiView *outside, ScoiiWindow window,
               const ScoiiCancel *cancel, ScoiiSegmentInfo *info, GError **error)
{
  const guint32 n_cells = scoii_atlas_get_n_cells (inside->atlas);
  g_autoptr (ScoiiScan) scan = scoii_scan_new_background (inside, cancel);
  guint64 n_fixes = 0;
  gint64 end = SCOII_TIME_MIN;
  SegmentBuild build = {
    .scan = scan,
    .writer = { inside, cancel, &scan->error, info, scoii_manifest_new () },
    .info = info,
    .open_counts = g_new0 (guint32, n_cells + 1),
  };

  info->revision = inside->revision;
  info->stop_rule = SCOII_STOP_RULE;
  info->settings = inside->settings;
  info->first = SCOII_TIME_MAX;
  info->last = SCOII_TIME_MIN;
  info->box = SCOII_EMPTY_BOX;
  scan->state->kept = scoii_window_cut (scan->state->kept, window);
  SCOII_EACH_SOURCE (scan, window, source)
    {
      info->has_accuracy |= scoii_source_has_accuracy (source);
      info->newest
          = MAX (info->newest, source->tail ? source->tail->slot : source->segment->newest);
      n_fixes += source->tail ? source->tail->n_fixes : source->segment->n_fixes;
      end = MAX (end, MIN (source->last, window.to - 1));
    }
  build.writer.manifest->n_cells = n_cells;
  build.conveyor = scoii_conveyor_new (&build.writer, outside, n_fixes, end, &build.parcel);
  if (info->base)
    share_fixes (&build);
  run_build (&build);

  g_free (build.block.data);
  g_free (build.open_counts);
  g_free (build.floors.data);
  return scoii_scan_finish (scan, error);
}

gboolean
scoii_view_build (const ScoiiView *view, const ScoiiInputs *inputs, guint64 id,
                  const ScoiiCancel *cancel, ScoiiSegmentInfo *info, GError **error)
{
  const ScoiiWindow window = scoii_window_cut (scoii_inputs_get_extent (view, inputs),
                                               inputs->window ? *inputs->window : SCOII_ALL_TIME);
  g_auto (ScoiiSubview) inside = scoii_inputs_select (view, inputs);
  g_auto (ScoiiSubview) outside = scoii_inputs_select_neighbours (view, inputs, window);

  *info = (ScoiiSegmentInfo){ .id = id, .basis = view->slot };
  return build_segment (&inside.view, &outside.view, window, cancel, info, error);
}

gboolean
scoii_view_build_companion (const ScoiiView *view, const ScoiiSegmentInfo *base, guint64 id,
                            const ScoiiCancel *cancel, ScoiiSegmentInfo *info, GError **error)
{
  const ScoiiWindow window = { base->first, base->last + 1 };
  g_auto (ScoiiSubview) inside = scoii_subview_new (view);
  g_auto (ScoiiSubview) outside = scoii_inputs_select_neighbours (
      view, &(ScoiiInputs){ .segments = &base->id, .n_segments = 1 }, window);

  scoii_subview_add (&inside, base);
  inside.view.masks = NULL;
  inside.view.horizon = SCOII_TIME_MIN;
  *info = (ScoiiSegmentInfo){ .id = id, .basis = base->basis, .base = base->id };
  return build_segment (&inside.view, &outside.view, window, cancel, info, error)
         && (scoii_segment_accompanies (info, base)
             || scoii_fail (error, SCOII_ERROR_DAMAGED,
                            "segment %" G_GUINT64_FORMAT
                            ": its fixes are not what the journal says",
                            base->id));
}
