#include "store/hbase/hbase.h"

#include "store/hbase/table.h"
#include "store/hbase/transport.h"

#define QUALIFIER ""
#define UNUSED_QUALIFIER "sync" /* of a column that is only ever deleted */
#define FSYNC_WAL 4             /* the durability that forces the log to disk */

/* See force_log. A write of so many keys stays small, and one of so many bytes counts as large. */
#define ROWS_PER_WRITE 256
#define LARGE_WRITE (16 << 10)

/* A get through a gateway takes about 0.8 ms, and each further block in it 0.1 ms. */
#define ROWS_A_TRIP 8

/* Only the number of rows bounds a reply. */
#define VALUES_PER_READ 64
#define KEYS_PER_READ 1024
#define ROW_OVERHEAD (SCOII_KEY_MAX + 64)
#define BYTES_PER_PUT (SCOII_MAX_FRAME - (64 << 10))

G_STATIC_ASSERT ((VALUES_PER_READ + 1) * SCOII_STORE_MAX_VALUE < SCOII_LINK_MAX_REPLY);

typedef struct
{
  ScoiiStore store;
  ScoiiGateways *gateways;
  GByteArray *table; /* "NAMESPACE:NAME" */
} HBase;

/* The arguments and results of one call. */
typedef struct
{
  HBase *hbase;
  GPtrArray *items; /* gets, puts, deletes, or one scan */
  GByteArray *expected;
  GPtrArray *results;
  gboolean swapped;
} Request;

static Request
request_new (ScoiiStore *store)
{
  return (Request){ .hbase = (HBase *)store,
                    .items = g_ptr_array_new_with_free_func (g_object_unref),
                    .results = g_ptr_array_new_with_free_func (g_object_unref) };
}

static void
request_clear (Request *request)
{
  g_ptr_array_unref (request->items);
  g_ptr_array_unref (request->results);
  g_clear_pointer (&request->expected, g_byte_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, request_clear)

static GPtrArray **
fresh_results (Request *request)
{
  g_ptr_array_set_size (request->results, 0);
  return &request->results;
}

static gboolean
call_get (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  Request *request = data;

  return hb_gateway_if_get_multiple (client, fresh_results (request), request->hbase->table,
                                     request->items, failure, error);
}

static gboolean
call_scan (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  Request *request = data;
  const HbScan *scan = request->items->pdata[0];

  return hb_gateway_if_get_scanner_results (client, fresh_results (request), request->hbase->table,
                                            scan, scan->limit, failure, error);
}

static gboolean
call_put (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  Request *request = data;

  return hb_gateway_if_put_multiple (client, request->hbase->table, request->items, failure, error);
}

static gboolean
call_swap (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  Request *request = data;
  const HbPut *put = request->items->pdata[0];
  const HbCell *cell = put->cells->pdata[0];

  /* NULL is sent as an empty value, which stands for an absent one. */
  return hb_gateway_if_check_and_put (client, &request->swapped, request->hbase->table, put->row,
                                      cell->family, cell->qualifier, request->expected, put,
                                      failure, error);
}

static gboolean
call_delete (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  Request *request = data;

  return hb_gateway_if_delete_multiple (client, fresh_results (request), request->hbase->table,
                                        request->items, failure, error);
}

/* Once the store is open, whatever the gateways refuse makes it unavailable. */
static gboolean
run (Request *request, ScoiiThriftCallFunc func, ThriftType result, const ScoiiCancel *cancel,
     GError **error)
{
  if (scoii_gateways_call (request->hbase->gateways, (ScoiiThriftCall){ func, request, result },
                           cancel, error))
    return TRUE;
  if (error && (*error)->code != SCOII_ERROR_CANCELLED)
    (*error)->code = SCOII_ERROR_UNAVAILABLE;
  return scoii_store_count (&request->hbase->store, cancel, FALSE);
}

static gboolean
fail_wrong_rows (ScoiiStore *store, GError **error)
{
  store->failures++;
  return scoii_fail (error, SCOII_ERROR_UNAVAILABLE,
                     "the HBase gateway answered with other rows than were asked for");
}

static GByteArray *
binary_of_key (const ScoiiKey *key)
{
  return scoii_binary_new (key->bytes, key->size);
}

static GByteArray *
binary_of_value (GBytes *value)
{
  return scoii_binary_new (g_bytes_get_data (value, NULL), g_bytes_get_size (value));
}

static int
compare (const GByteArray *a, const GByteArray *b)
{
  int order = a->len && b->len ? memcmp (a->data, b->data, MIN (a->len, b->len)) : 0;

  return order ? order : (a->len > b->len) - (a->len < b->len);
}

/* Returns: (transfer none) (nullable): the cell that is ours. */
static HbCell *
find_cell (const HbResult *result)
{
  for (guint i = 0; i < result->cells->len; i++)
    {
      HbCell *cell = result->cells->pdata[i];

      if (scoii_binary_is_text (cell->family, SCOII_TABLE_FAMILY)
          && scoii_binary_is_text (cell->qualifier, QUALIFIER))
        return cell;
    }
  return NULL;
}

static GBytes *
take_value (HbCell *cell)
{
  return g_byte_array_free_to_bytes (g_steal_pointer (&cell->value));
}

static gboolean
get_some (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
          GError **error)
{
  g_auto (Request) request = request_new (store);

  for (gsize i = 0; i < n_rows; i++)
    {
      HbGet *get = g_object_new (HB_TYPE_GET, NULL);

      get->row = binary_of_key (&rows[i].key);
      g_ptr_array_add (request.items, get);
    }
  if (!run (&request, call_get, T_LIST, cancel, error))
    return FALSE;
  if (request.results->len != n_rows)
    return fail_wrong_rows (store, error);

  for (gsize i = 0; i < n_rows; i++)
    {
      const HbResult *result = request.results->pdata[i];
      const HbGet *get = request.items->pdata[i];
      HbCell *cell = find_cell (result);

      if (cell && (!result->row || compare (result->row, get->row) != 0))
        return fail_wrong_rows (store, error);
      rows[i].value = cell ? take_value (cell) : NULL;
    }
  return TRUE;
}

static gboolean
hbase_get (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
           GError **error)
{
  gboolean ok = TRUE;

  for (gsize i = 0; i < n_rows; i++)
    rows[i].value = NULL;
  for (gsize i = 0; ok && i < n_rows; i += VALUES_PER_READ)
    ok = get_some (store, rows + i, MIN (n_rows - i, VALUES_PER_READ), cancel, error);
  for (gsize i = 0; !ok && i < n_rows; i++)
    g_clear_pointer (&rows[i].value, g_bytes_unref);
  return ok;
}

/* Pages by key. The id of an open scanner could name another's scan after a failover. */
static gboolean
hbase_scan (ScoiiStore *store, const ScoiiKey *start, const ScoiiKey *end, gsize limit,
            gboolean keys_only, ScoiiRowFunc visit, gpointer user_data, const ScoiiCancel *cancel,
            GError **error)
{
  g_auto (Request) request = request_new (store);
  HbScan *scan = g_object_new (HB_TYPE_SCAN, NULL);

  g_ptr_array_add (request.items, scan);
  scan->start = binary_of_key (start);
  scan->stop = binary_of_key (end);
  scan->filter = scoii_binary_of_text ("KeyOnlyFilter()");
  scan->__isset_filter = keys_only != FALSE;

  /* HBase takes an empty stop for none, and equal bounds for that one row. */
  while (limit && compare (scan->start, scan->stop) < 0)
    {
      scan->limit = scan->caching
          = (gint32)MIN (limit, keys_only ? KEYS_PER_READ : VALUES_PER_READ);
      if (!run (&request, call_scan, T_LIST, cancel, error))
        return FALSE;

      for (guint i = 0; limit && i < request.results->len; i++)
        {
          HbResult *result = request.results->pdata[i];
          HbCell *cell = find_cell (result);

          if (!result->row || compare (result->row, scan->start) < 0
              || compare (result->row, scan->stop) >= 0)
            return fail_wrong_rows (store, error);
          g_byte_array_unref (scan->start);
          scan->start = g_steal_pointer (&result->row);

          if (cell && scan->start->len && scan->start->len <= SCOII_KEY_MAX)
            {
              g_autoptr (GBytes) value = keys_only ? NULL : take_value (cell);
              ScoiiRow row = { .key.size = (guint8)scan->start->len, .value = value };

              memcpy (row.key.bytes, scan->start->data, row.key.size);
              limit = visit (&row, user_data) ? limit - 1 : 0;
            }
          g_byte_array_append (scan->start, (const guint8 *)"", 1);
        }
      if (request.results->len < (guint)scan->limit)
        break;
    }
  return TRUE;
}

static HbPut *
put_new (const ScoiiRow *row)
{
  HbPut *put = g_object_new (HB_TYPE_PUT, NULL);
  HbCell *cell = g_object_new (HB_TYPE_CELL, NULL);

  cell->family = scoii_binary_of_text (SCOII_TABLE_FAMILY);
  cell->qualifier = scoii_binary_of_text (QUALIFIER);
  cell->value = binary_of_value (row->value);
  put->row = binary_of_key (&row->key);
  put->durability = FSYNC_WAL;
  g_ptr_array_add (put->cells, cell);
  return put;
}

/* Deletes the column @qualifier of the row, or with NULL the whole row. */
static HbDelete *
delete_new (const ScoiiKey *key, const char *qualifier)
{
  HbDelete *delete = g_object_new (HB_TYPE_DELETE, NULL);

  delete->row = binary_of_key (key);
  delete->durability = FSYNC_WAL;
  if (qualifier)
    {
      HbColumn *column = g_object_new (HB_TYPE_COLUMN, NULL);

      column->family = scoii_binary_of_text (SCOII_TABLE_FAMILY);
      column->qualifier = scoii_binary_of_text (qualifier);
      g_ptr_array_add (delete->columns, column);
      delete->__isset_columns = TRUE;
    }
  return delete;
}

static gboolean
run_deletes (Request *request, const ScoiiCancel *cancel, GError **error)
{
  return run (request, call_delete, T_LIST, cancel, error)
         && (request->results->len == 0
             || scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "HBase left some rows undeleted"));
}

/* A region server flushes its log unasked once 64 KiB wait, and may then skip the sync that a write
 * asks for a moment later. So a large write is followed by a small one to the same rows, and thus
 * the same logs, whose sync covers all before it. It deletes a column that no row has. */
static gboolean
force_log (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
           GError **error)
{
  g_auto (Request) request = request_new (store);

  for (gsize i = 0; i < n_rows; i++)
    g_ptr_array_add (request.items, delete_new (&rows[i].key, UNUSED_QUALIFIER));
  return run_deletes (&request, cancel, error);
}

static gboolean
hbase_put (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
           GError **error)
{
  scoii_store_count_bytes (store, rows, n_rows);
  for (gsize n = 0; n_rows > 0; rows += n, n_rows -= n)
    {
      g_auto (Request) request = request_new (store);
      gsize size = 0;

      for (n = 0; n < MIN (n_rows, ROWS_PER_WRITE); n++)
        {
          size += g_bytes_get_size (rows[n].value) + ROW_OVERHEAD;
          if (size > BYTES_PER_PUT && n > 0)
            break;
          g_ptr_array_add (request.items, put_new (&rows[n]));
        }
      if (!run (&request, call_put, T_VOID, cancel, error)
          || (size >= LARGE_WRITE && !force_log (store, rows, n, cancel, error)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
hbase_swap (ScoiiStore *store, const ScoiiRow *row, GBytes *expected, gboolean *swapped,
            const ScoiiCancel *cancel, GError **error)
{
  g_auto (Request) request = request_new (store);

  scoii_store_count_bytes (store, row, 1);
  g_ptr_array_add (request.items, put_new (row));
  request.expected = expected ? binary_of_value (expected) : NULL;

  /* A swap that reports FALSE may have been applied, so it is forced too. */
  gboolean ok = run (&request, call_swap, T_BOOL, cancel, error)
                && (g_bytes_get_size (row->value) < LARGE_WRITE
                    || force_log (store, row, 1, cancel, error));
  *swapped = ok && request.swapped;
  return ok;
}

static gboolean
hbase_remove (ScoiiStore *store, const ScoiiKey *keys, gsize n_keys, const ScoiiCancel *cancel,
              GError **error)
{
  for (gsize i = 0; i < n_keys;)
    {
      g_auto (Request) request = request_new (store);

      for (; i < n_keys && request.items->len < ROWS_PER_WRITE; i++)
        g_ptr_array_add (request.items, delete_new (&keys[i], NULL));
      if (!run_deletes (&request, cancel, error))
        return FALSE;
    }
  return TRUE;
}

/* Only a major compaction takes deleted bytes off the disks, and the gateway has no call to start
 * one. */
static gboolean
hbase_reclaim (G_GNUC_UNUSED ScoiiStore *store, G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

static void
hbase_free (ScoiiStore *store)
{
  HBase *hbase = (HBase *)store;

  scoii_gateways_free (hbase->gateways);
  g_byte_array_unref (hbase->table);
  g_free (hbase);
}

/* Shows that the table is enabled, and that we may read and write it. It changes no row. */
static gboolean
try_table (HBase *hbase, GError **error)
{
  g_auto (Request) reading = request_new (&hbase->store);
  g_auto (Request) writing = request_new (&hbase->store);
  HbGet *get = g_object_new (HB_TYPE_GET, NULL);
  const ScoiiKey key = { .size = 1 };

  get->row = binary_of_key (&key);
  g_ptr_array_add (reading.items, get);
  g_ptr_array_add (writing.items, delete_new (&key, UNUSED_QUALIFIER));
  return scoii_gateways_call (hbase->gateways, (ScoiiThriftCall){ call_get, &reading, T_LIST },
                              NULL, error)
         && scoii_gateways_call (hbase->gateways,
                                 (ScoiiThriftCall){ call_delete, &writing, T_LIST }, NULL, error);
}

ScoiiStore *
scoii_hbase_open (const ScoiiStoreOptions *options, GError **error)
{
  static const ScoiiStoreOps ops
      = { hbase_get, hbase_scan, hbase_put, hbase_swap, hbase_remove, hbase_reclaim, hbase_free };
  g_auto (ScoiiTable) table = { 0 };
  ScoiiGateways *gateways = scoii_table_parse (&table, options->table, error)
                                ? scoii_gateways_open (options, error)
                                : NULL;
  if (!gateways)
    return NULL;

  g_autofree char *name = g_strconcat (table.space, ":", table.name, NULL);
  HBase *hbase = g_new (HBase, 1);
  *hbase = (HBase){ { .ops = &ops, .shared = TRUE, .rows_a_trip = ROWS_A_TRIP },
                    gateways,
                    scoii_binary_of_text (name) };

  /* A framed gateway garbles the keys to split at. */
  GError *failure = NULL;
  if (scoii_table_prepare (&table, gateways, !options->hbase_framed, &failure)
      && try_table (hbase, &failure))
    return &hbase->store;

  if (failure->code == SCOII_ERROR_NOT_FOUND)
    g_prefix_error (&failure, "is --hbase a Thrift1 gateway, and not Thrift2? ");
  g_propagate_prefixed_error (error, failure, "table %s: ", name);
  hbase_free (&hbase->store);
  return NULL;
}
