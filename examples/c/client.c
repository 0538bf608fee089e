/* Streams fixes to scoiid through the client library, whose writer sends again what a lost
 * connection left unacknowledged, then queries.
 *
 *   cc client.c -o client $(pkg-config --cflags --libs scoii)
 *   ./client 127.0.0.1:7411 example */
#include <scoii/writer.h>
#include <stdio.h>

#define NINE_O_CLOCK 1740819600000 /* on 1 March 2025, in Unix milliseconds */
#define TROLLEYS 10
#define FIXES (60 * TROLLEYS)

static gboolean
upload_plan (ScoiiClient *client, char *site, GError **error)
{
  Scoii__V1__Ring outline = SCOII__V1__RING__INIT, *rings = &outline;
  Scoii__V1__Polygon polygon = SCOII__V1__POLYGON__INIT, *polygons = &polygon;
  Scoii__V1__Cell shop = SCOII__V1__CELL__INIT, *cells = &shop;
  Scoii__V1__UploadPlanRequest request = SCOII__V1__UPLOAD_PLAN_REQUEST__INIT;
  g_autoptr (ScoiiStream) stream = scoii_stream_open (client, "UploadPlan");

  outline.xy = (double[]){ 0, 0, 10, 0, 10, 10, 0, 10 };
  outline.n_xy = 8;
  polygon.rings = &rings;
  shop.id = "shop";
  shop.floors = (char *[]){ "1" };
  shop.polygons = &polygons;
  request.site = site;
  request.cells = &cells;
  polygon.n_rings = shop.n_floors = shop.n_polygons = request.n_cells = 1;
  scoii_stream_send (stream, &request);

  scoii_autoreply Scoii__V1__UploadPlanResponse *reply = scoii_stream_finish (stream, error);

  return reply != NULL;
}

/* Ten trolleys report every second, from the shop and after ten minutes from outside it. The batch
 * is in columns, which is the quick form, and so in millimetres. */
static gboolean
send_minute (ScoiiWriter *writer, char *site, int minute, GError **error)
{
  Scoii__V1__IngestRequest batch = SCOII__V1__INGEST_REQUEST__INIT;
  Scoii__V1__FixColumns columns = SCOII__V1__FIX_COLUMNS__INIT;
  g_auto (GStrv) names = g_new0 (char *, TROLLEYS + 1);
  uint32_t objects[FIXES];
  int64_t deltas[FIXES];
  int32_t x[FIXES], y[FIXES];

  for (int i = 0; i < TROLLEYS; i++)
    names[i] = g_strdup_printf ("trolley-%d", i);
  for (int i = 0; i < FIXES; i++)
    {
      objects[i] = i % TROLLEYS;
      deltas[i] = i == 0 ? NINE_O_CLOCK + minute * 60000 : i % TROLLEYS == 0 ? 1000 : 0;
      x[i] = i % TROLLEYS * 1000;
      y[i] = minute < 10 ? 5000 : 15000;
    }
  columns.objects = names;
  columns.n_objects = TROLLEYS;
  columns.floors = (char *[]){ "1" };
  columns.n_floors = 1;
  columns.object_index = objects;
  columns.time_delta_ms = deltas;
  columns.x = x;
  columns.y = y;
  columns.n_object_index = columns.n_time_delta_ms = columns.n_x = columns.n_y = FIXES;
  batch.site = site;
  batch.columns = &columns;
  return scoii_writer_send (writer, &batch, NULL, error);
}

static void
acknowledged (const Scoii__V1__IngestResponse *ack, gpointer batch_data, gpointer user_data)
{
  if (ack->receipt->n_rejected_index > 0)
    g_printerr ("%zu fixes were rejected\n", ack->receipt->n_rejected_index);
}

static void
retrying (const GError *cause, gpointer user_data)
{
  g_printerr ("trying again: %s\n", cause->message);
}

static gboolean
send_all (ScoiiClient *client, char *site, GError **error)
{
  const ScoiiWriterOptions options = { .acknowledged = acknowledged, .retrying = retrying };
  g_autoptr (ScoiiWriter) writer = scoii_writer_new (client, &options);

  for (int minute = 0; minute < 20; minute++)
    if (!send_minute (writer, site, minute, error))
      return FALSE;
  return scoii_writer_flush (writer, error);
}

static gboolean
print_page (gconstpointer reply, gpointer user_data, GError **error)
{
  const Scoii__V1__RangeQueryResponse *page = reply;

  for (size_t i = 0; i < page->n_rows; i++)
    printf ("%s: %" G_GUINT64_FORMAT " fixes, %u visitors, %.0f s\n", page->rows[i]->cell,
            page->rows[i]->fixes, page->rows[i]->visitors, page->rows[i]->dwell_s);
  return TRUE;
}

int
main (int argc, char **argv)
{
  Scoii__V1__RangeQueryRequest request = SCOII__V1__RANGE_QUERY_REQUEST__INIT;
  g_autoptr (GError) error = NULL;

  if (argc != 3)
    {
      g_printerr ("usage: client SERVER SITE\n");
      return 2;
    }
  request.site = argv[2];

  g_autoptr (ScoiiClient) client
      = scoii_client_new (&(ScoiiClientOptions){ .server = argv[1], .timeout = 30000 }, &error);

  if (client && upload_plan (client, request.site, &error)
      && send_all (client, request.site, &error)
      && scoii_client_each_page (client, "RangeQuery", &request, print_page, NULL, &error))
    return 0;
  g_printerr ("%s\n", error->message);
  return 1;
}
