#include "rpc/page.h"

#include "model/bytes.h"
#include "model/vector.h"

/* protobuf-c writes an unknown field's tag and then its bytes as they are. So the packed rows pass
 * as one such field, from just after the first row's tag.
 *
 * Leaving it all to protobuf-c means keeping each row and sizing it twice. A full page of 30,000
 * rows of a range query then takes 18 ms of CPU time in place of 13. */
struct ScoiiPage
{
  ProtobufCMessage *response;
  ProtobufCMessageUnknownField field;
  guint32 rows_left;
  SCOII_VECTOR (guint8) bytes;
};

static void
page_clear (gpointer data)
{
  g_free (((ScoiiPage *)data)->bytes.data);
}

ScoiiPage *
scoii_page_new (ScoiiArena *arena, gpointer response, const char *field, guint32 max_rows)
{
  ScoiiPage *page = scoii_arena_array (arena, ScoiiPage, 1);

  *page = (ScoiiPage){ .response = response, .rows_left = max_rows ? max_rows : G_MAXUINT32 };
  page->field.tag
      = protobuf_c_message_descriptor_get_field_by_name (page->response->descriptor, field)->id;
  page->field.wire_type = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
  return scoii_arena_keep (arena, page, page_clear);
}

gboolean
scoii_page_add (ScoiiPage *page, gconstpointer row)
{
  gsize size = protobuf_c_message_get_packed_size (row);

  if (!page->rows_left || (page->bytes.n && page->bytes.n + size > SCOII_PAGE_BYTES))
    return FALSE;

  guint8 *out = scoii_vector_reserve (&page->bytes, size + 20);
  if (page->bytes.n)
    out = scoii_varint_write (out, page->field.tag << 3 | page->field.wire_type);
  out = scoii_varint_write (out, size);
  out += protobuf_c_message_pack (row, out);

  page->rows_left--;
  page->field.data = page->bytes.data;
  page->field.len = page->bytes.n = (gsize)(out - page->bytes.data);
  page->response->unknown_fields = &page->field;
  page->response->n_unknown_fields = 1;
  return TRUE;
}
