/* A gateway's reply to each kind of call. The first byte chooses the framing, the protocol, the
 * size of the pieces that arrive, and the call. */
#include "fuzz.h"
#include "store/hbase/connection.h"

typedef struct
{
  ScoiiLink link;
  const guint8 *data;
  gsize size, piece;
} Recording;

static gboolean
ignore (G_GNUC_UNUSED ScoiiLink *link, G_GNUC_UNUSED const guint8 *request,
        G_GNUC_UNUSED gsize size, G_GNUC_UNUSED const ScoiiDeadline *deadline,
        G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

static gsize
play (ScoiiLink *link, guint8 *buffer, gsize size, G_GNUC_UNUSED const ScoiiDeadline *deadline,
      GError **error)
{
  Recording *recording = (Recording *)link;

  size = MIN (size, MIN (recording->size, recording->piece));
  if (!size)
    scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the end");
  memcpy (buffer, recording->data, size);
  recording->data += size;
  recording->size -= size;
  return size;
}

static const ThriftType results[] = { T_LIST, T_LIST, T_VOID, T_BOOL, T_STRUCT, T_I32 };

static gboolean
call (HbGatewayIf *client, gpointer which, HbFailure **failure, GError **error)
{
  g_autoptr (GPtrArray) list = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GObject) owner = g_object_new (HB_TYPE_TABLE, NULL);
  HbTable *table = HB_TABLE (owner);
  gint32 number;

  switch (*(guint *)which)
    {
    case 0:
      return hb_gateway_if_get_multiple (client, &list, NULL, NULL, failure, error);
    case 1:
      return hb_gateway_if_delete_multiple (client, &list, NULL, NULL, failure, error);
    case 2:
      return hb_gateway_if_put_multiple (client, NULL, NULL, failure, error);
    case 3:
      return hb_gateway_if_table_exists (client, &number, table->name, failure, error);
    case 4:
      return hb_gateway_if_get_table_descriptor (client, &table, table->name, failure, error);
    default:
      return hb_gateway_if_get_thrift_server_type (client, &number, error);
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  if (!size)
    return 0;

  Recording recording = {
    { ignore, play, (void (*) (ScoiiLink *))g_free }, data + 1, size - 1, *data & 4 ? 3 : size
  };
  g_autoptr (ScoiiConnection) connection
      = scoii_connection_new (g_memdup2 (&recording, sizeof recording), *data & 1, *data & 2);
  guint which = (guint)(*data >> 3) % G_N_ELEMENTS (results);
  g_autoptr (GError) error = NULL;

  g_log_set_always_fatal (G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
  gboolean ok = scoii_connection_call (
      connection, (ScoiiThriftCall){ call, &which, results[which] }, (ScoiiDeadline){ 0 }, &error);
  g_assert (ok ? !error
               : error->domain == SCOII_ERROR && g_utf8_validate (error->message, -1, NULL));
  return 0;
}
