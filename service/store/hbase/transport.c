#include "store/hbase/transport.h"

#define FRAME_HEAD 4 /* the frame's size, big-endian */

struct _ScoiiTransport
{
  ThriftTransport parent;
  ScoiiLink *link;
  gboolean framed;
  ScoiiPatience patience;
  GByteArray *request; /* begins with room for a frame's head */
  gsize allowance;     /* what the reply may still hold */
  gsize begin, end;    /* of what is unread in @buffer */
  guint8 buffer[16 << 10];
};

G_DEFINE_FINAL_TYPE (ScoiiTransport, scoii_transport, THRIFT_TYPE_TRANSPORT)

static gboolean
fill (ScoiiTransport *self, GError **error)
{
  if (self->begin == self->end)
    {
      self->begin = 0;
      self->end = self->link->receive (self->link, self->buffer, sizeof self->buffer,
                                       &self->patience, error);
    }
  return self->end > 0;
}

gboolean
scoii_transport_peek (ScoiiTransport *transport, guint8 *byte, GError **error)
{
  if (!scoii_transport_may_read (transport, 1, error) || !fill (transport, error))
    return FALSE;
  *byte = transport->buffer[transport->begin];
  return TRUE;
}

gboolean
scoii_transport_may_read (const ScoiiTransport *transport, gsize size, GError **error)
{
  return size <= transport->allowance
         || scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the reply claims more bytes than it may");
}

static gint32
transport_read (ThriftTransport *transport, gpointer data, guint32 size, GError **error)
{
  ScoiiTransport *self = (ScoiiTransport *)transport;

  if (!scoii_transport_may_read (self, size, error))
    return -1;
  self->allowance -= size;

  for (gsize done = 0, got = 0; done < size; done += got)
    {
      guint8 *to = (guint8 *)data + done;

      got = 0;
      if (self->begin == self->end && size - done >= sizeof self->buffer)
        got = self->link->receive (self->link, to, size - done, &self->patience, error);
      else if (fill (self, error))
        {
          got = MIN (size - done, self->end - self->begin);
          memcpy (to, self->buffer + self->begin, got);
          self->begin += got;
        }
      if (!got)
        return -1;
    }
  return (gint32)size;
}

/* Bytes left over would be taken for the next reply. */
static gboolean
transport_read_end (ThriftTransport *transport, GError **error)
{
  ScoiiTransport *self = (ScoiiTransport *)transport;

  return (self->begin == self->end && !(self->framed && self->allowance))
         || scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the reply goes on past its end");
}

static gboolean
transport_write (ThriftTransport *transport, gpointer data, guint32 size,
                 G_GNUC_UNUSED GError **error)
{
  g_byte_array_append (((ScoiiTransport *)transport)->request, data, size);
  return TRUE;
}

static gboolean
transport_flush (ThriftTransport *transport, GError **error)
{
  ScoiiTransport *self = (ScoiiTransport *)transport;
  guint size = self->request->len - FRAME_HEAD, skipped = self->framed ? 0 : FRAME_HEAD;
  guint32 head = GUINT32_TO_BE (size);

  if (self->framed && size > SCOII_MAX_FRAME)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "a request of %u bytes does not fit in a frame", size);
  memcpy (self->request->data, &head, FRAME_HEAD);
  if (!self->link->send (self->link, self->request->data + skipped, self->request->len - skipped,
                         &self->patience, error))
    return FALSE;

  /* An idle connection should not hold on to its largest request. */
  g_byte_array_unref (self->request);
  self->request = g_byte_array_set_size (g_byte_array_sized_new (256), FRAME_HEAD);
  self->allowance = SCOII_LINK_MAX_REPLY;
  return TRUE;
}

/* The client calls this between a request and its reply. */
static gboolean
transport_write_end (ThriftTransport *transport, GError **error)
{
  ScoiiTransport *self = (ScoiiTransport *)transport;
  guint32 head;

  if (!self->framed)
    return TRUE;
  if (transport_read (transport, &head, FRAME_HEAD, error) < 0
      || !scoii_transport_may_read (self, GUINT32_FROM_BE (head), error))
    return FALSE;
  self->allowance = GUINT32_FROM_BE (head);
  return TRUE;
}

static void
transport_finalize (GObject *object)
{
  ScoiiTransport *self = (ScoiiTransport *)object;

  self->link->free (self->link);
  g_byte_array_unref (self->request);
  G_OBJECT_CLASS (scoii_transport_parent_class)->finalize (object);
}

static void
scoii_transport_class_init (ScoiiTransportClass *class)
{
  ThriftTransportClass *methods = THRIFT_TRANSPORT_CLASS (class);

  G_OBJECT_CLASS (class)->finalize = transport_finalize;
  methods->read = methods->read_all = transport_read;
  methods->read_end = transport_read_end;
  methods->write = transport_write;
  methods->flush = transport_flush;
  methods->write_end = transport_write_end;
}

static void
scoii_transport_init (ScoiiTransport *self)
{
  self->request = g_byte_array_set_size (g_byte_array_new (), FRAME_HEAD);
}

ScoiiTransport *
scoii_transport_new (ScoiiLink *link, gboolean framed)
{
  ScoiiTransport *self = g_object_new (scoii_transport_get_type (), NULL);

  self->link = link;
  self->framed = framed;
  return self;
}

void
scoii_transport_set_patience (ScoiiTransport *transport, ScoiiPatience patience)
{
  transport->patience = patience;
}
