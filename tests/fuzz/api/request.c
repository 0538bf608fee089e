/* Runs a request through its real handler, against a small site in a folder. An input is a method's
 * name, then a space or "!" for compressed, then the message. The call has no gRPC behind it. */
#include <ftw.h>
#include <grpc/byte_buffer.h>
#include <stdio.h>

#include "api/handlers/handlers.h"
#include "api/methods.h"
#include "api/request.h"
#include "fuzz.h"
#include "rpc/call-private.h"

static ScoiiConfig config = { .memory_bytes = 256 << 20 };
static ScoiiTransport transport = { .check_service = scoii_service_check_store,
                                    .requests.limit = G_MAXSIZE,
                                    .replies.limit = G_MAXSIZE };
static ScoiiGrant grant = { .scopes = SCOII_SCOPE_ANY, .sites = (char *[]){ "mall", NULL } };

static void
await_deferred (ScoiiCall *call)
{
  while (g_atomic_int_get (&call->refs) > 1)
    g_usleep (50);
}

static gboolean
run (const ScoiiMethod *method, const guint8 *bytes, gsize size, gboolean compressed)
{
  grpc_slice slice = grpc_slice_from_copied_buffer ((const char *)bytes, size);
  ScoiiArena arena = { 0 }, later = { 0 };
  ScoiiCall call = { .refs = 1,
                     .transport = &transport,
                     .method = method,
                     .grant = &grant,
                     .arena = &arena,
                     .finished = TRUE,
                     .cannot_send = TRUE };
  g_autoptr (GError) error = NULL;

  call.request = grpc_raw_compressed_byte_buffer_create (
      &slice, 1, compressed ? GRPC_COMPRESS_GZIP : GRPC_COMPRESS_NONE);
  gboolean ok = scoii_call_dispatch (&call, &error);
  call.arena = &later;
  if (ok && (method->handler->end || method->handler->produce))
    ok = (method->handler->end ? method->handler->end : method->handler->produce) (&call, &error);
  g_assert (ok == !error);
  g_assert (ok
            || (error->domain == SCOII_ERROR && error->code != SCOII_ERROR_MISSING
                && error->code != SCOII_ERROR_DAMAGED));

  await_deferred (&call);
  scoii_arena_clear (&later);
  scoii_arena_clear (&arena);
  if (call.state)
    call.free_state (call.state);
  scoii_call_drop_replies (&call);
  grpc_byte_buffer_destroy (call.request);
  grpc_slice_unref (slice);
  return ok;
}

static const ScoiiMethod *
find (const char *name, gsize size)
{
  g_autofree char *path = g_strdup_printf ("/" SCOII_SERVICE_NAME "/%.*s", (int)size, name);

  return scoii_method_find (scoii_methods, path, strlen (path));
}

static gboolean
run_message (const char *name, const ProtobufCMessage *message)
{
  g_autofree guint8 *bytes = g_malloc (protobuf_c_message_get_packed_size (message));

  return run (find (name, strlen (name)), bytes, protobuf_c_message_pack (message, bytes), FALSE);
}

/* Two objects go in and out of a shop. The first hour is in a segment, and the second in the tail.
 */
static void
make_site (void)
{
  enum
  {
    N = 120
  };
  Scoii__V1__Ring ring = { .base = PROTOBUF_C_MESSAGE_INIT (&scoii__v1__ring__descriptor),
                           .n_xy = 6,
                           .xy = (double[]){ 0, 0, 20, 0, 0, 20 } };
  Scoii__V1__Polygon polygon = SCOII__V1__POLYGON__INIT;
  Scoii__V1__Cell cell = SCOII__V1__CELL__INIT;
  Scoii__V1__UploadPlanRequest plan = SCOII__V1__UPLOAD_PLAN_REQUEST__INIT;
  Scoii__V1__FixColumns columns = SCOII__V1__FIX_COLUMNS__INIT;
  Scoii__V1__IngestBatchRequest batch = SCOII__V1__INGEST_BATCH_REQUEST__INIT;
  Scoii__V1__CompactRequest site = SCOII__V1__COMPACT_REQUEST__INIT;
  guint32 objects[N];
  gint64 deltas[N];
  gint32 places[N];

  for (guint32 i = 0; i < N; i++)
    {
      objects[i] = i % 2;
      deltas[i] = 30000;
      places[i] = i % 30 < 20 ? 5000 : 50000;
    }
  plan.site = batch.site = site.site = "mall";
  polygon.rings = (Scoii__V1__Ring *[]){ &ring };
  cell.polygons = (Scoii__V1__Polygon *[]){ &polygon };
  cell.id = cell.category = "shop";
  plan.cells = (Scoii__V1__Cell *[]){ &cell };
  plan.n_cells = cell.n_polygons = polygon.n_rings = 1;
  columns.objects = (char *[]){ "ann", "bob" };
  columns.n_objects = 2;
  columns.object_index = objects;
  columns.time_delta_ms = deltas;
  columns.x = columns.y = places;
  columns.n_object_index = columns.n_time_delta_ms = columns.n_x = columns.n_y = N;
  batch.columns = &columns;

  run_message ("DeleteSite", &site.base);
  gboolean made = run_message ("UploadPlan", &plan.base) && run_message ("IngestBatch", &batch.base)
                  && run_message ("Compact", &site.base);
  deltas[0] = 3600000;
  made = made && run_message ("IngestBatch", &batch.base);
  g_assert (made);
}

static int
remove_entry (const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
              G_GNUC_UNUSED struct FTW *walk)
{
  return remove (path);
}

static void
tear_down (void)
{
  scoii_pool_free (transport.pool);
  scoii_service_free (transport.service);
  nftw (config.store.data, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  grpc_shutdown_blocking ();
}

static void
set_up (void)
{
  grpc_init ();
  config.store.data = g_dir_make_tmp ("scoii-fuzz-XXXXXX", NULL);
  transport.pool = scoii_pool_new (1);
  transport.service = scoii_service_open (&config, NULL);
  g_assert (transport.service);
  make_site ();
  (void)atexit (tear_down);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  gsize length = 0;

  if (!transport.service)
    set_up ();
  while (length < size && g_ascii_isalpha (data[length]))
    length++;

  const ScoiiMethod *method = length < size ? find ((const char *)data, length) : NULL;
  if (method && run (method, data + length + 1, size - length - 1, data[length] == '!')
      && !(method->scopes & SCOII_SCOPE_QUERY))
    make_site ();
  return 0;
}
