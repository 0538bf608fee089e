#include "store/hbase/protocol.h"

#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

#define MAX_DEPTH 16
#define MAX_ELEMENTS 50000 /* in all the lists of a reply; each may become an object */
#define MAX_BINARY (16 << 20)

#define BINARY_MARK 0x80 /* the first byte of a message */
#define COMPACT_MARK 0x82

/* An instance of either of our two types. */
typedef struct
{
  union
  {
    ThriftBinaryProtocol binary;
    ThriftCompactProtocol compact;
  } parent;
  const ThriftProtocolClass *inherited;
  gboolean compact;

  const char *method; /* static, in the generated code */
  ThriftMessageType kind;
  ThriftType result;
  gsize n_elements;
  guint depth;
  guint64 fields[MAX_DEPTH + 1]; /* a bit for each id seen, in the struct open at each depth */
} Guard;

#define GUARD(protocol) ((Guard *)(protocol))

static gint32
refuse (GError **error, const char *fault)
{
  scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the reply %s", fault);
  return -1;
}

static gint32
write_message_begin (ThriftProtocol *protocol, const char *name, ThriftMessageType kind,
                     gint32 number, GError **error)
{
  GUARD (protocol)->method = name;
  return GUARD (protocol)->inherited->write_message_begin (protocol, name, kind, number, error);
}

static gint32
read_message_begin (ThriftProtocol *protocol, char **name, ThriftMessageType *kind, gint32 *number,
                    GError **error)
{
  Guard *guard = GUARD (protocol);
  guint8 mark;

  if (!scoii_thrift_transport_peek (SCOII_THRIFT_TRANSPORT (protocol->transport), &mark, error))
    return -1;
  if (mark != (guard->compact ? COMPACT_MARK : BINARY_MARK))
    return refuse (error, "is not in the expected Thrift protocol");

  gint32 size = guard->inherited->read_message_begin (protocol, name, kind, number, error);
  if (size < 0)
    return -1;
  if ((*kind != T_REPLY && *kind != T_EXCEPTION) || g_strcmp0 (*name, guard->method) != 0)
    return refuse (error, "does not answer the request");

  guard->kind = *kind;
  guard->result = T_VOID;
  guard->n_elements = 0;
  guard->depth = 0;
  return size;
}

/* Passes on @size, the outcome of reading the head of a struct or a container. The library gets no
 * GError for that, since it sets one for each unknown type and carries on. */
static gint32
descend (Guard *guard, gint32 size, const guint32 *n_elements, GError **error)
{
  if (size < 0)
    return refuse (error, "is cut short, or makes no sense");
  if (guard->depth == MAX_DEPTH)
    return refuse (error, "is nested too deeply");
  if (n_elements && (guard->n_elements += *n_elements) > MAX_ELEMENTS)
    return refuse (error, "has too many elements");
  guard->fields[++guard->depth] = 0;
  return size;
}

static gint32
read_struct_begin (ThriftProtocol *protocol, char **name, GError **error)
{
  Guard *guard = GUARD (protocol);

  return descend (guard, guard->inherited->read_struct_begin (protocol, name, NULL), NULL, error);
}

static gint32
read_struct_end (ThriftProtocol *protocol, GError **error)
{
  GUARD (protocol)->depth--;
  return GUARD (protocol)->inherited->read_struct_end (protocol, error);
}

static gint32
read_list_begin (ThriftProtocol *protocol, ThriftType *type, guint32 *count, GError **error)
{
  Guard *guard = GUARD (protocol);

  return descend (guard, guard->inherited->read_list_begin (protocol, type, count, NULL), count,
                  error);
}

static gint32
read_map_begin (ThriftProtocol *protocol, ThriftType *key, ThriftType *value, guint32 *count,
                GError **error)
{
  Guard *guard = GUARD (protocol);

  return descend (guard, guard->inherited->read_map_begin (protocol, key, value, count, NULL),
                  count, error);
}

/* Neither protocol marks the end of a container. */
static gint32
read_container_end (ThriftProtocol *protocol, G_GNUC_UNUSED GError **error)
{
  GUARD (protocol)->depth--;
  return 0;
}

static gint32
read_field_begin (ThriftProtocol *protocol, char **name, ThriftType *type, gint16 *id,
                  GError **error)
{
  Guard *guard = GUARD (protocol);
  gint32 size = guard->inherited->read_field_begin (protocol, name, type, id, error);
  if (size < 0 || (error && *error))
    return -1;
  if (*type == T_STOP)
    return size;

  guint64 bit = *id >= 0 && *id < 64 ? (guint64)1 << *id : 0;
  if (guard->fields[guard->depth] & bit)
    return refuse (error, "repeats a field");
  guard->fields[guard->depth] |= bit;

  if (guard->depth == 1 && guard->kind == T_REPLY)
    {
      if (*id == 0)
        guard->result = *type;
      else if (*id != 1 || *type != T_STRUCT)
        return refuse (error, "holds an unknown exception");
    }
  return size;
}

static gboolean
read_length (ThriftProtocol *protocol, guint64 *length, GError **error)
{
  if (!GUARD (protocol)->compact)
    {
      gint32 number = 0;
      gboolean ok = thrift_protocol_read_i32 (protocol, &number, error) >= 0;

      *length = (guint32)number;
      return ok;
    }

  gint8 byte = -1;
  *length = 0;
  for (guint shift = 0; byte < 0 && shift < 35; shift += 7)
    {
      if (thrift_protocol_read_byte (protocol, &byte, error) < 0)
        return FALSE;
      *length |= (guint64)((guint8)byte & 0x7f) << shift;
    }
  return TRUE;
}

/* Adds a final zero, so that it serves for strings too. */
static gint32
read_binary (ThriftProtocol *protocol, gpointer *data, guint32 *size, GError **error)
{
  guint64 length;

  *data = NULL;
  *size = 0;
  if (!read_length (protocol, &length, error)
      || !scoii_thrift_transport_may_read (SCOII_THRIFT_TRANSPORT (protocol->transport), length,
                                           error))
    return -1;
  if (length > MAX_BINARY)
    return refuse (error, "has a value that is too long");

  g_autofree char *bytes = g_malloc (length + 1);
  if (thrift_transport_read_all (protocol->transport, bytes, (guint32)length, error) < 0)
    return -1;
  bytes[length] = '\0';
  *data = g_steal_pointer (&bytes);
  *size = (guint32)length;
  return (gint32)length;
}

static gint32
read_string (ThriftProtocol *protocol, char **text, GError **error)
{
  gpointer data;
  guint32 size;
  gint32 outcome = read_binary (protocol, &data, &size, error);

  *text = data;
  return outcome;
}

/* The library multiplies this by a claimed count, and ignores its failure. */
static gint
get_min_serialized_size (G_GNUC_UNUSED ThriftProtocol *protocol, G_GNUC_UNUSED ThriftType type,
                         G_GNUC_UNUSED GError **error)
{
  return 0;
}

/* The compact protocol leaves its stack behind if a reply ends inside a struct. */
static void
finalize (GObject *object)
{
  if (GUARD (object)->compact)
    g_queue_clear (&GUARD (object)->parent.compact._last_field);
  G_OBJECT_CLASS (GUARD (object)->inherited)->finalize (object);
}

static void
guard_class_init (gpointer class, G_GNUC_UNUSED gpointer class_data)
{
  ThriftProtocolClass *methods = class;

  G_OBJECT_CLASS (class)->finalize = finalize;
  methods->write_message_begin = write_message_begin;
  methods->read_message_begin = read_message_begin;
  methods->read_struct_begin = read_struct_begin;
  methods->read_struct_end = read_struct_end;
  methods->read_field_begin = read_field_begin;
  methods->read_list_begin = methods->read_set_begin = read_list_begin;
  methods->read_map_begin = read_map_begin;
  methods->read_list_end = methods->read_set_end = methods->read_map_end = read_container_end;
  methods->read_binary = read_binary;
  methods->read_string = read_string;
  methods->get_min_serialized_size = get_min_serialized_size;
}

static GType
guard_type (gboolean compact)
{
  static GType types[2];

  if (g_once_init_enter (&types[compact]))
    g_once_init_leave (&types[compact],
                       g_type_register_static_simple (
                           compact ? THRIFT_TYPE_COMPACT_PROTOCOL : THRIFT_TYPE_BINARY_PROTOCOL,
                           compact ? "ScoiiCompactProtocol" : "ScoiiBinaryProtocol",
                           sizeof (ThriftProtocolClass), guard_class_init, sizeof (Guard), NULL,
                           G_TYPE_FLAG_FINAL));
  return types[compact];
}

ThriftProtocol *
scoii_protocol_new (ScoiiThriftTransport *transport, gboolean compact)
{
  ThriftProtocol *protocol = g_object_new (guard_type (!!compact), "transport", transport, NULL);

  GUARD (protocol)->inherited = g_type_class_peek_parent (THRIFT_PROTOCOL_GET_CLASS (protocol));
  GUARD (protocol)->compact = compact;
  return protocol;
}

ThriftType
scoii_protocol_get_result_type (ThriftProtocol *protocol)
{
  return GUARD (protocol)->result;
}
