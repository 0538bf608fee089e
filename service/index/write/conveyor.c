/* The parcels go round in a ring. Whichever thread finishes the oldest one writes its findings, and
 * those of any that have been finished since. */
#include "index/write/conveyor.h"

#include "index/large/hands.h"
#include "index/write/findings.h"
#include "index/write/timelines.h"

#define PARCELS_A_STATION 3
#define MOST_PARCELS (PARCELS_A_STATION * SCOII_MAX_HANDS)

/* One thread's place at the conveyor. */
typedef struct
{
  ScoiiConveyor *conveyor;
  ScoiiTimelines *timelines;
  GAsyncQueue *queue; /* of parcels, and then the station itself */
  GThread *thread;
} Station;

struct ScoiiConveyor
{
  /* The caller's. */
  ScoiiSegmentWriter *writer;
  Station stations[SCOII_MAX_HANDS];
  guint n_stations, turn;

  ScoiiParcel parcels[MOST_PARCELS];
  guint n_parcels;
  GAsyncQueue *empty;

  GMutex lock; /* of the rest */
  gboolean finished[MOST_PARCELS];
  guint oldest;
  ScoiiFindingsWriter findings;
};

static void
use_parcel (const Station *station, ScoiiParcel *parcel)
{
  ScoiiConveyor *conveyor = station->conveyor;

  scoii_timelines_run (station->timelines, parcel);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&conveyor->lock);
  conveyor->finished[parcel - conveyor->parcels] = TRUE;
  for (guint *at = &conveyor->oldest; conveyor->finished[*at];
       *at = (*at + 1) % conveyor->n_parcels)
    {
      conveyor->finished[*at] = FALSE;
      scoii_findings_write (&conveyor->findings, &conveyor->parcels[*at]);
      g_async_queue_push (conveyor->empty, &conveyor->parcels[*at]);
    }
}

static gpointer
run_station (gpointer data)
{
  const Station *station = data;

  for (gpointer parcel; (parcel = g_async_queue_pop (station->queue)) != station;)
    use_parcel (station, parcel);
  return NULL;
}

ScoiiConveyor *
scoii_conveyor_new (ScoiiSegmentWriter *writer, const ScoiiView *outside, guint64 n_fixes,
                    gint64 end, ScoiiParcel **parcel)
{
  ScoiiConveyor *conveyor = g_new (ScoiiConveyor, 1);

  *conveyor = (ScoiiConveyor){ writer, .n_stations = scoii_count_hands (),
                               .n_parcels = PARCELS_A_STATION * scoii_count_hands (),
                               .empty = g_async_queue_new () };
  g_mutex_init (&conveyor->lock);
  scoii_findings_writer_init (&conveyor->findings, writer, n_fixes);
  for (guint i = 0; i < conveyor->n_stations; i++)
    conveyor->stations[i]
        = (Station){ conveyor, scoii_timelines_new (writer->view, outside, end, writer->cancel),
                     .queue = g_async_queue_new () };
  for (guint i = 0; i < conveyor->n_parcels; i++)
    {
      conveyor->parcels[i].names = g_string_new (NULL);
      conveyor->parcels[i].found.carries = g_byte_array_new ();
      g_async_queue_push (conveyor->empty, &conveyor->parcels[i]);
    }
  *parcel = g_async_queue_pop (conveyor->empty);
  return conveyor;
}

ScoiiParcel *
scoii_conveyor_pass (ScoiiConveyor *conveyor, ScoiiParcel *parcel)
{
  const ScoiiManifest *manifest = conveyor->writer->manifest;
  const gboolean last = parcel->last;
  Station *station = &conveyor->stations[conveyor->turn];

  for (gsize i = parcel->floors.n; i < manifest->floors.n; i++)
    *scoii_vector_push (&parcel->floors) = manifest->floors.data[i];
  if (!parcel->cut)
    conveyor->turn = (conveyor->turn + 1) % conveyor->n_stations;
  /* A new thread has the low priority of the one that starts it. */
  if (!station->thread && !last)
    station->thread = g_thread_new ("timelines", run_station, station);
  if (station->thread)
    g_async_queue_push (station->queue, parcel);
  else
    use_parcel (station, parcel);
  return last ? NULL : g_async_queue_pop (conveyor->empty);
}

void
scoii_conveyor_end (ScoiiConveyor *conveyor)
{
  for (Station *station = conveyor->stations; station < conveyor->stations + conveyor->n_stations;
       station++)
    {
      g_async_queue_push (station->queue, station);
      if (station->thread)
        g_thread_join (station->thread);
      g_async_queue_unref (station->queue);
      scoii_timelines_free (station->timelines);
    }
  scoii_findings_writer_end (&conveyor->findings, conveyor->writer);

  for (ScoiiParcel *parcel = conveyor->parcels; parcel < conveyor->parcels + conveyor->n_parcels;
       parcel++)
    {
      g_free (parcel->fixes.data);
      g_free (parcel->floors.data);
      g_string_free (parcel->names, TRUE);
      g_clear_error (&parcel->error);
      scoii_findings_clear (&parcel->found);
    }
  g_async_queue_unref (conveyor->empty);
  g_mutex_clear (&conveyor->lock);
  g_free (conveyor);
}
