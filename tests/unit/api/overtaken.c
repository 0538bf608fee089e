/* Merges may delete rows under a question any number of times. Only a row that stays missing is
 * lost. */
#include "test.h"

#include <grpc/byte_buffer.h>

#include "api/methods.h"
#include "api/service.h"
#include "catalog/rig.h"
#include "rpc/call-private.h"
#include "scoii/v1/service.pb-c.h"

static struct
{
  ScoiiSite *site;
  guint n_sent, merges_left;
  gboolean merging, lose;
} race;

static void
add_and_merge (void)
{
  race.merging = TRUE;
  assert_true (rig_send (race.site, "ann", rig_now + race.n_sent++ * SCOII_MINUTE, 0, 10));
  assert_true (scoii_compact_now (&race.site->compactor, TRUE, NULL, NULL));
  race.merging = FALSE;
}

static gboolean
get_after_a_merge (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
                   GError **error)
{
  const gboolean asked = rows->key.bytes[1] == SCOII_CLASS_SEGMENT && !race.merging;

  if (asked && race.merges_left > 0)
    {
      race.merges_left--;
      add_and_merge ();
    }
  disk_get (store, rows, n_rows, cancel, error);
  if (asked && race.lose)
    g_clear_pointer (&rows->value, g_bytes_unref);
  return TRUE;
}

/* Returns: the fixes that WithinQuery counts. */
static guint64
count_fixes (ScoiiService *service, GError **error)
{
  static const char path[] = "/scoii.v1.ScoiiService/WithinQuery";
  grpc_slice request = grpc_slice_from_static_string ("\x0a\x04main");
  ScoiiTransport transport = { .service = service,
                               .check_service = scoii_service_check_store,
                               .replies.limit = G_MAXSIZE };
  g_auto (ScoiiArena) arena = { 0 };
  ScoiiCall call = {
    .refs = 1,
    .transport = &transport,
    .method = scoii_method_find (scoii_methods, path, sizeof path - 1),
    .grant = &(ScoiiGrant){ .scopes = SCOII_SCOPE_ANY, .sites = (char *[]){ "*", NULL } },
    .request = grpc_raw_byte_buffer_create (&request, 1),
    .arena = &arena,
    .finished = TRUE,
    .cannot_send = TRUE,
  };
  guint64 n_fixes = 0;

  if (scoii_call_dispatch (&call, error))
    {
      const grpc_slice reply
          = ((ScoiiReply *)call.outbox.head)->message->data.raw.slice_buffer.slices[0];
      Scoii__V1__WithinQueryResponse *response = scoii__v1__within_query_response__unpack (
          NULL, GRPC_SLICE_LENGTH (reply), GRPC_SLICE_START_PTR (reply));

      n_fixes = response->fixes;
      protobuf_c_message_free_unpacked (&response->base, NULL);
    }
  scoii_call_drop_replies (&call);
  grpc_byte_buffer_destroy (call.request);
  return n_fixes;
}

static void
test_merges_and_loss (G_GNUC_UNUSED void **state)
{
  g_autoptr (Disk) disk = disk_new (FALSE);
  ScoiiStoreOps ops = *disk->store.ops;
  g_autoptr (ScoiiCatalog) catalog = rig_open (&disk->store, NULL);
  g_autoptr (ScoiiScheduler) scheduler = scoii_scheduler_new (catalog);
  g_autoptr (ScoiiSite) site = race.site
      = scoii_catalog_create (catalog, "main", &SCOII_NO_CHANGE, NULL, NULL);
  ScoiiService service = { .catalog = catalog, .scheduler = scheduler };
  g_autoptr (GError) error = NULL;

  ops.get = get_after_a_merge;
  disk->store.ops = &ops;
  add_and_merge ();
  race.merges_left = 12;
  assert_int_equal (count_fixes (&service, &error), 130);
  assert_no_error (error);

  add_and_merge ();
  race.lose = TRUE;
  count_fixes (&service, &error);
  assert_true (scoii_error_is (error, SCOII_ERROR_MISSING));
}

int
main (void)
{
  const struct CMUnitTest tests[] = { cmocka_unit_test (test_merges_and_loss) };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
