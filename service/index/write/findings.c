#include "index/write/findings.h"

#include "model/search.h"
#include "model/sort.h"

void
scoii_findings_writer_init (ScoiiFindingsWriter *findings, const ScoiiSegmentWriter *writer,
                            guint64 n_fixes)
{
  *findings = (ScoiiFindingsWriter){
    .writer = { writer->view, writer->cancel, &findings->error, writer->info, writer->manifest },
    .held.carries = g_byte_array_sized_new (4096),
    .names = g_string_new (NULL),
  };
  scoii_tally_init (&findings->tally, writer->view->zone, writer->manifest->n_cells, n_fixes);
  (void)scoii_vector_reserve (&findings->held.stops, 1);
}

static void
tally_fixes (ScoiiFindingsWriter *findings, const ScoiiParcel *parcel)
{
  /* The empty name comes before all others. */
  findings->anonymous |= parcel->names->len && !*parcel->names->str;
  for (gsize i = 0, n; i < parcel->fixes.n; i += n)
    {
      const ScoiiFix *fixes = parcel->fixes.data + i;

      n = SCOII_SEARCH (parcel->fixes.n - i, k, fixes[k].object == fixes->object);
      scoii_tally_add (&findings->tally,
                       fixes->object || !findings->anonymous ? fixes->object + 1 : 0, fixes, n);
    }
}

static void
write_stops (ScoiiFindingsWriter *findings)
{
  const ScoiiSpanVector *stops = &findings->held.stops;

  scoii_write_by_object (&findings->writer, SCOII_KIND_OBJECT_STOPS,
                         stops->data + findings->stops_written, stops->n - findings->stops_written);
  findings->stops_written = stops->n;
}

static void
tile_stops (ScoiiFindingsWriter *findings)
{
  ScoiiSpanVector *stops = &findings->held.stops;

  scoii_write_by_cell (&findings->writer, SCOII_KIND_CELL_STOPS, stops->data, stops->n);
  stops->n = findings->stops_written = 0;
}

static void
add_stop (ScoiiFindingsWriter *findings, const ScoiiSpan *row)
{
  const ScoiiStop stop = scoii_span_get_stop (row);
  ScoiiSpanVector *stops = &findings->held.stops;

  *scoii_vector_push (stops) = *row;
  scoii_tally_add_stop (&findings->tally, row->object + 1, &stop, findings->writer.info->settings);
  if (stops->n % SCOII_BLOCK_SPANS == 0)
    write_stops (findings);
  if (stops->n == SCOII_TILED_SPANS)
    tile_stops (findings);
}

static void
write_standings (ScoiiFindingsWriter *findings, ScoiiKind kind, ScoiiSpanVector *held)
{
  scoii_write_by_object (&findings->writer, kind, held->data, held->n);
  held->n = 0;
}

static void
add_standings (ScoiiFindingsWriter *findings, ScoiiKind kind, ScoiiSpanVector *held,
               const ScoiiSpanVector *found)
{
  for (gsize i = 0; i < found->n; i++)
    {
      *scoii_vector_push (held) = found->data[i];
      if (held->n == SCOII_BLOCK_SPANS)
        write_standings (findings, kind, held);
    }
}

/* The names and carries that are held may run on past those of the entries. */
static void
write_entries (ScoiiFindingsWriter *findings)
{
  ScoiiFindings *held = &findings->held;
  const guint8 *carry = held->carries->data;
  const char *name = findings->names->str;

  for (gsize i = 0; i < held->entries.n; i++)
    {
      ScoiiEntry *entry = &held->entries.data[i];

      entry->name = name;
      name += strlen (name) + 1;
      entry->carry_in.bytes = carry;
      entry->carry_out.bytes = carry += entry->carry_in.size;
      carry += entry->carry_out.size;
    }
  scoii_write_roster (&findings->writer, held->entries.data, held->entries.n);
  held->entries.n = 0;
  g_byte_array_remove_range (held->carries, 0, (guint)(carry - held->carries->data));
  g_string_erase (findings->names, 0, name - findings->names->str);
}

static void
add_entry (ScoiiFindingsWriter *findings, const ScoiiEntry *entry)
{
  ScoiiSegmentInfo *info = findings->writer.info;

  *scoii_vector_push (&findings->held.entries) = *entry;
  scoii_tally_add_entry (&findings->tally, entry, info->settings);
  info->first = MIN (info->first, entry->first);
  info->last = MAX (info->last, entry->last);
  info->n_objects++;
  if (findings->held.entries.n == SCOII_ROSTER_PAGE)
    write_entries (findings);
}

static void
add_parcel (ScoiiFindingsWriter *findings, const ScoiiParcel *parcel)
{
  const ScoiiFindings *found = &parcel->found;
  ScoiiFindings *held = &findings->held;

  tally_fixes (findings, parcel);
  for (gsize i = 0; i < found->stops.n; i++)
    add_stop (findings, &found->stops.data[i]);
  add_standings (findings, SCOII_KIND_HEADS, &held->heads, &found->heads);
  add_standings (findings, SCOII_KIND_PLACED, &held->placed, &found->placed);
  g_string_append_len (findings->names, parcel->names->str, (gssize)parcel->names->len);
  g_byte_array_append (held->carries, found->carries->data, found->carries->len);
  for (gsize i = 0; i < found->entries.n; i++)
    add_entry (findings, &found->entries.data[i]);
  for (gsize i = 0; i < found->intervals.n; i++)
    *scoii_vector_push (&held->intervals) = found->intervals.data[i];
}

static void
write_rest (ScoiiFindingsWriter *findings)
{
  ScoiiFindings *held = &findings->held;

  write_entries (findings);
  write_standings (findings, SCOII_KIND_HEADS, &held->heads);
  write_standings (findings, SCOII_KIND_PLACED, &held->placed);
  write_stops (findings);
  tile_stops (findings);
  scoii_sort_numbers (held->intervals.data, held->intervals.n);
  if (held->intervals.n)
    findings->writer.info->interval
        = scoii_percentile (held->intervals.data, held->intervals.n, 50);
  scoii_findings_clear (held);
  g_string_free (findings->names, TRUE);
  scoii_tally_end (&findings->tally, &findings->writer);
  scoii_write_digests (&findings->writer);
}

void
scoii_findings_write (ScoiiFindingsWriter *findings, ScoiiParcel *parcel)
{
  ScoiiFindings *found = &parcel->found;

  if (!findings->error)
    findings->error = g_steal_pointer (&parcel->error);
  if (!findings->error)
    add_parcel (findings, parcel);
  if (parcel->last)
    write_rest (findings);

  parcel->fixes.n = found->entries.n = found->intervals.n = 0;
  found->stops.n = found->heads.n = found->placed.n = 0;
  g_string_truncate (parcel->names, 0);
  g_byte_array_set_size (found->carries, 0);
  if (findings->error && !parcel->error)
    parcel->error = g_error_copy (findings->error);
}

void
scoii_findings_writer_end (ScoiiFindingsWriter *findings, ScoiiSegmentWriter *writer)
{
  scoii_write_absorb (writer, &findings->writer);
  g_clear_error (&findings->error);
}

void
scoii_findings_clear (ScoiiFindings *found)
{
  g_free (found->stops.data);
  g_free (found->heads.data);
  g_free (found->placed.data);
  g_free (found->entries.data);
  g_byte_array_unref (found->carries);
  g_free (found->intervals.data);
}
