/* The paper's layout, as a baseline: each fix is a row by cell and a row by object in HBase.
 *
 *   bench-two-rows HOST:PORT FIXES.csv      prints the fixes stored per second
 *
 * Every doubt goes its way. Requests are parsed and encoded before the clock starts, a square of a
 * grid stands for the cell, the table is split beforehand, and the log is not forced to disk. */
#include "store/hbase/endpoint.h"
#include "store/hbase/table.h"
#include "store/open.h"

#include <stdio.h>

#define MAX_FIXES 3000000
#define FIXES_PER_CALL 2500
#define N_CONNECTIONS 4
#define LONGEST (20 * G_TIME_SPAN_SECOND)
#define SQUARE_METRES 8

static const char success[] = "\x80\x01\x00\x02\0\0\0\x0bputMultiple\0\0\0\0";

static const ScoiiEndpoint *endpoint;
static GPtrArray *requests;
static gint n_taken, n_stored;
static gint64 began;

static void
die_on (const GError *error)
{
  if (error)
    {
      g_printerr ("%s\n", error->message);
      exit (1);
    }
}

static void
add_row (GPtrArray *puts, const char *first, gint64 time, const char *last, char kind,
         const gint32 place[2])
{
  HbPut *put = g_object_new (HB_TYPE_PUT, NULL);
  HbCell *cell = g_object_new (HB_TYPE_CELL, NULL);
  guint8 head[] = { (guint8)(g_str_hash (first) % 16), (guint8)kind };
  gint64 sortable = GINT64_TO_BE (time);

  put->row = scoii_binary_new (head, sizeof head);
  g_byte_array_append (put->row, (const guint8 *)first, (guint)strlen (first) + 1);
  g_byte_array_append (put->row, (const guint8 *)&sortable, sizeof sortable);
  g_byte_array_append (put->row, (const guint8 *)last, (guint)strlen (last));
  cell->family = scoii_binary_of_text (SCOII_TABLE_FAMILY);
  cell->value = scoii_binary_new (place, 2 * sizeof *place);
  g_ptr_array_add (put->cells, cell);
  g_ptr_array_add (puts, put);
}

static gboolean
add_fix (GPtrArray *puts, FILE *csv)
{
  char line[1024];
  g_auto (GStrv) fields = fgets (line, sizeof line, csv) ? g_strsplit (line, ",", 0) : NULL;
  if (!fields || g_strv_length (fields) != 5)
    return FALSE;

  gint64 time = g_ascii_strtoll (fields[1], NULL, 10);
  double x = g_ascii_strtod (fields[3], NULL), y = g_ascii_strtod (fields[4], NULL);
  gint32 place[] = { (gint32)(x * 1000), (gint32)(y * 1000) };
  g_autofree char *cell = g_strdup_printf ("%s%02x%02x", fields[2], (int)(x / SQUARE_METRES),
                                           (int)(y / SQUARE_METRES));

  add_row (puts, cell, time, fields[0], 'c', place);
  add_row (puts, fields[0], time, cell, 'o', place);
  return TRUE;
}

static gboolean
keep_request (G_GNUC_UNUSED ScoiiLink *link, const guint8 *request, gsize size,
              G_GNUC_UNUSED const ScoiiDeadline *deadline, G_GNUC_UNUSED GError **error)
{
  g_ptr_array_add (requests, g_bytes_new (request, size));
  return TRUE;
}

static gboolean
encode (HbGatewayIf *client, gpointer csv, G_GNUC_UNUSED HbFailure **failure, GError **error)
{
  g_autoptr (GByteArray) table = scoii_binary_of_text ("two_rows");

  while (requests->len < MAX_FIXES / FIXES_PER_CALL)
    {
      g_autoptr (GPtrArray) puts = g_ptr_array_new_with_free_func (g_object_unref);

      while (puts->len < 2 * FIXES_PER_CALL)
        if (!add_fix (puts, csv))
          return TRUE;
      if (!hb_gateway_client_send_put_multiple (client, table, puts, error))
        return FALSE;
    }
  return TRUE;
}

static gpointer
load (G_GNUC_UNUSED gpointer unused)
{
  ScoiiDeadline deadline = { .until = began + 6 * LONGEST };
  GError *error = NULL;
  ScoiiLink *link = scoii_link_new_socket (endpoint->host, endpoint->port, &deadline, &error);

  for (guint i; !error && g_get_monotonic_time () < began + LONGEST
                && (i = (guint)g_atomic_int_add (&n_taken, 1)) < requests->len;)
    {
      GBytes *request = requests->pdata[i];
      guint8 reply[sizeof success];

      link->send (link, g_bytes_get_data (request, NULL), g_bytes_get_size (request), &deadline,
                  &error);
      for (gsize got = 0; !error && got < sizeof reply;)
        got += link->receive (link, reply + got, sizeof reply - got, &deadline, &error);
      if (!error && memcmp (reply, success, sizeof reply) != 0)
        scoii_fail (&error, SCOII_ERROR_UNAVAILABLE, "HBase refused a request");
      g_atomic_int_add (&n_stored, FIXES_PER_CALL);
    }
  die_on (error);
  link->free (link);
  return NULL;
}

int
main (int argc, char **argv)
{
  char header[1024];
  FILE *csv = argc == 3 ? fopen (argv[2], "r") : NULL;
  if (!csv || !fgets (header, sizeof header, csv))
    {
      g_printerr ("usage: %s HOST:PORT FIXES.csv\n", argv[0]);
      return 2;
    }

  GError *error = NULL;
  ScoiiStoreOptions options = { .hbase = argv[1], .table = "two_rows" };
  ScoiiStore *store = scoii_store_open (&options, &error);
  die_on (error);
  store->ops->free (store);
  g_autoptr (GArray) endpoints = scoii_endpoints_parse (&options, NULL);
  endpoint = &g_array_index (endpoints, ScoiiEndpoint, 0);

  ScoiiLink *recorder = g_new (ScoiiLink, 1);
  *recorder = (ScoiiLink){ .send = keep_request, .free = (void (*) (ScoiiLink *))g_free };
  g_autoptr (ScoiiConnection) encoder = scoii_connection_new (recorder, FALSE, FALSE);
  requests = g_ptr_array_new ();
  scoii_connection_call (encoder, (ScoiiThriftCall){ encode, csv, T_STOP }, (ScoiiDeadline){ 0 },
                         &error);
  die_on (error);

  GThread *threads[N_CONNECTIONS];
  began = g_get_monotonic_time ();
  for (guint i = 0; i < N_CONNECTIONS; i++)
    threads[i] = g_thread_new ("load", load, NULL);
  for (guint i = 0; i < N_CONNECTIONS; i++)
    g_thread_join (threads[i]);
  printf ("%.0f\n", n_stored * 1e6 / (double)(g_get_monotonic_time () - began));
  return fclose (csv) != 0;
}
