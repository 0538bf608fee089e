#include "store/hbase/transport.h"

#define FRAME_HEAD 4 /* the frame's size, big-endian */

struct _ScoiiThriftTransport
{
  ThriftTransport parent;
  ScoiiLink *link;
  gboolean framed;
  ScoiiDeadline deadline;
  GByteArray *request; /* begins with room for a frame's head */
  gsize bytes_left;    /* what the reply may still hold */
  gsize begin, end;    /* of what is unread in @buffer */
  guint8 buffer[16 << 10];
};

G_DEFINE_FINAL_TYPE (ScoiiThriftTransport, scoii_thrift_transport, THRIFT_TYPE_TRANSPORT)

static gboolean
fill (ScoiiThriftTransport *self, GError **error)
{
  if (self->begin == self->end)
    {
      self->begin = 0;
      self->end = self->link->receive (self->link, self->buffer, sizeof self->buffer,
                                       &self->deadline, error);
    }
  return self->end > 0;
}

gboolean
scoii_thrift_transport_peek (ScoiiThriftTransport *transport, guint8 *byte, GError **error)
{
  if (!scoii_thrift_transport_may_read (transport, 1, error) || !fill (transport, error))
    return FALSE;
  *byte = transport->buffer[transport->begin];
  return TRUE;
}

gboolean
scoii_thrift_transport_may_read (const ScoiiThriftTransport *transport, gsize size, GError **error)
{
  return size <= transport->bytes_left
         || scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the reply claims more bytes than it may");
}

static gint32
transport_read (ThriftTransport *transport, gpointer data, guint32 size, GError **error)
{
  ScoiiThriftTransport *self = (ScoiiThriftTransport *)transport;

  if (!scoii_thrift_transport_may_read (self, size, error))
    return -1;
  self->bytes_left -= size;

  for (gsize done = 0, got = 0; done < size; done += got)
    {
      guint8 *to = (guint8 *)data + done;

      got = 0;
      if (self->begin == self->end && size - done >= sizeof self->buffer)
        got = self->link->receive (self->link, to, size - done, &self->deadline, error);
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
  ScoiiThriftTransport *self = (ScoiiThriftTransport *)transport;

  return (self->begin == self->end && !(self->framed && self->bytes_left))
         || scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the reply goes on past its end");
}

static gboolean
transport_write (ThriftTransport *transport, gpointer data, guint32 size,
                 G_GNUC_UNUSED GError **error)
{
  g_byte_array_append (((ScoiiThriftTransport *)transport)->request, data, size);
  return TRUE;
}

static gboolean
transport_flush (ThriftTransport *transport, GError **error)
{
  ScoiiThriftTransport *self = (ScoiiThriftTransport *)transport;
  guint size = self->request->len - FRAME_HEAD, skipped = self->framed ? 0 : FRAME_HEAD;
  guint32 head = GUINT32_TO_BE (size);

  if (self->framed && size > SCOII_MAX_FRAME)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "a request of %u bytes does not fit in a frame", size);
  memcpy (self->request->data, &head, FRAME_HEAD);
  if (!self->link->send (self->link, self->request->data + skipped, self->request->len - skipped,
                         &self->deadline, error))
    return FALSE;

  /* An idle connection should not hold on to its largest request. */
  g_byte_array_unref (self->request);
  self->request = g_byte_array_set_size (g_byte_array_sized_new (256), FRAME_HEAD);
  self->bytes_left = SCOII_LINK_MAX_REPLY;
  return TRUE;
}

/* The client calls this between a request and its reply. */
static gboolean
transport_write_end (ThriftTransport *transport, GError **error)
{
  ScoiiThriftTransport *self = (ScoiiThriftTransport *)transport;
  guint32 head;

  if (!self->framed)
    return TRUE;
  if (transport_read (transport, &head, FRAME_HEAD, error) < 0
      || !scoii_thrift_transport_may_read (self, GUINT32_FROM_BE (head), error))
    return FALSE;
  self->bytes_left = GUINT32_FROM_BE (head);
  return TRUE;
}

static void
transport_finalize (GObject *object)
{
  ScoiiThriftTransport *self = (ScoiiThriftTransport *)object;

  self->link->free (self->link);
  g_byte_array_unref (self->request);
  G_OBJECT_CLASS (scoii_thrift_transport_parent_class)->finalize (object);
}

static void
scoii_thrift_transport_class_init (ScoiiThriftTransportClass *class)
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
scoii_thrift_transport_init (ScoiiThriftTransport *self)
{
  self->request = g_byte_array_set_size (g_byte_array_new (), FRAME_HEAD);
}

ScoiiThriftTransport *
scoii_thrift_transport_new (ScoiiLink *link, gboolean framed)
{
  ScoiiThriftTransport *self = g_object_new (scoii_thrift_transport_get_type (), NULL);

  self->link = link;
  self->framed = framed;
  return self;
}

void
scoii_thrift_transport_set_deadline (ScoiiThriftTransport *transport, ScoiiDeadline deadline)
{
  transport->deadline = deadline;
}
