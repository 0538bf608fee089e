/* Server reflection. Its versions v1 and v1alpha are the same on the wire. */
#include "api/handlers/handlers.h"
#include "google/protobuf/descriptor.pb-c.h"
#include "grpc/reflection/v1/reflection.pb-c.h"

#include <grpc/status.h>
#include <scoii_protoset.h>

typedef Google__Protobuf__FileDescriptorProto File;
typedef Grpc__Reflection__V1__ServerReflectionRequest ReflectionRequest;
typedef Grpc__Reflection__V1__ServerReflectionResponse ReflectionResponse;

#define NEW(arena, type) scoii_arena_message (arena, &grpc__reflection__v1__##type##__descriptor)
#define ASKS(what) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##what
#define GIVES(what) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##what

/* Made once, and kept until the program ends. */
typedef struct
{
  Google__Protobuf__FileDescriptorSet *set;
  GHashTable *files;   /* by name */
  GHashTable *symbols; /* each full name's file */
  GPtrArray *services; /* full names */
} SymbolTable;

static char *
add_symbol (SymbolTable *table, File *file, const char *scope, const char *name)
{
  char *symbol = g_strconcat (scope, ".", name, NULL);

  g_hash_table_insert (table->symbols, symbol, file);
  return symbol;
}

static void
add_message (SymbolTable *table, File *file, const char *outer,
             const Google__Protobuf__DescriptorProto *message)
{
  const char *scope = add_symbol (table, file, outer, message->name);

  for (gsize i = 0; i < message->n_field; i++)
    add_symbol (table, file, scope, message->field[i]->name);
  for (gsize i = 0; i < message->n_enum_type; i++)
    add_symbol (table, file, scope, message->enum_type[i]->name);
  for (gsize i = 0; i < message->n_nested_type; i++)
    add_message (table, file, scope, message->nested_type[i]);
}

static void
add_file (SymbolTable *table, File *file)
{
  g_hash_table_insert (table->files, file->name, file);
  for (gsize i = 0; i < file->n_message_type; i++)
    add_message (table, file, file->package, file->message_type[i]);
  for (gsize i = 0; i < file->n_enum_type; i++)
    add_symbol (table, file, file->package, file->enum_type[i]->name);
  for (gsize i = 0; i < file->n_service; i++)
    {
      char *service = add_symbol (table, file, file->package, file->service[i]->name);

      g_ptr_array_add (table->services, service);
      for (gsize j = 0; j < file->service[i]->n_method; j++)
        add_symbol (table, file, service, file->service[i]->method[j]->name);
    }
}

static gpointer
make_table (G_GNUC_UNUSED gpointer data)
{
  SymbolTable *table = g_new (SymbolTable, 1);

  scoii_protoset_register_resource ();

  g_autoptr (GBytes) set
      = g_resource_lookup_data (scoii_protoset_get_resource (), "/scoii.protoset", 0, NULL);
  table->set = google__protobuf__file_descriptor_set__unpack (NULL, g_bytes_get_size (set),
                                                              g_bytes_get_data (set, NULL));
  table->files = g_hash_table_new (g_str_hash, g_str_equal);
  table->symbols = g_hash_table_new (g_str_hash, g_str_equal);
  table->services = g_ptr_array_new ();
  for (gsize i = 0; i < table->set->n_file; i++)
    add_file (table, table->set->file[i]);
  return table;
}

static void
give_error (ScoiiArena *arena, grpc_status_code code, const char *text,
            ReflectionResponse *response)
{
  response->message_response_case = GIVES (ERROR_RESPONSE);
  response->error_response = NEW (arena, error_response);
  response->error_response->error_code = (gint32)code;
  response->error_response->error_message = (char *)text;
}

/* Gives @file, and then all that it imports. */
static void
give_file (ScoiiArena *arena, const SymbolTable *table, File *file, ReflectionResponse *response)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  ProtobufCBinaryData *packed = scoii_arena_array (arena, ProtobufCBinaryData, table->set->n_file);

  g_ptr_array_add (files, file);
  for (guint i = 0; i < files->len; i++)
    {
      const File *next = files->pdata[i];

      packed[i].data = scoii_arena_alloc (arena, protobuf_c_message_get_packed_size (&next->base));
      packed[i].len = protobuf_c_message_pack (&next->base, packed[i].data);
      for (gsize j = 0; j < next->n_dependency; j++)
        {
          File *import = g_hash_table_lookup (table->files, next->dependency[j]);

          if (!g_ptr_array_find (files, import, NULL))
            g_ptr_array_add (files, import);
        }
    }
  response->message_response_case = GIVES (FILE_DESCRIPTOR_RESPONSE);
  response->file_descriptor_response = NEW (arena, file_descriptor_response);
  response->file_descriptor_response->file_descriptor_proto = packed;
  response->file_descriptor_response->n_file_descriptor_proto = files->len;
}

static void
give_services (ScoiiArena *arena, const SymbolTable *table, ReflectionResponse *response)
{
  Grpc__Reflection__V1__ListServiceResponse *list = NEW (arena, list_service_response);

  list->n_service = table->services->len;
  list->service
      = scoii_arena_array (arena, Grpc__Reflection__V1__ServiceResponse *, list->n_service);
  for (gsize i = 0; i < list->n_service; i++)
    {
      list->service[i] = NEW (arena, service_response);
      list->service[i]->name = table->services->pdata[i];
    }
  response->message_response_case = GIVES (LIST_SERVICES_RESPONSE);
  response->list_services_response = list;
}

static gboolean
receive (ScoiiCall *call, gconstpointer message, G_GNUC_UNUSED GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const SymbolTable *table = g_once (&once, make_table, NULL);
  const ReflectionRequest *request = message;
  ScoiiArena *arena = scoii_call_get_arena (call);
  ReflectionResponse *response = NEW (arena, server_reflection_response);
  File *file = NULL;

  response->valid_host = request->host;
  response->original_request = (ReflectionRequest *)request;
  if (request->message_request_case == ASKS (FILE_BY_FILENAME))
    file = g_hash_table_lookup (table->files, request->file_by_filename);
  if (request->message_request_case == ASKS (FILE_CONTAINING_SYMBOL))
    file = g_hash_table_lookup (table->symbols, request->file_containing_symbol);

  if (file)
    give_file (arena, table, file, response);
  else if (request->message_request_case == ASKS (LIST_SERVICES))
    give_services (arena, table, response);
  else
    give_error (arena, GRPC_STATUS_NOT_FOUND, "no such file, symbol or extension", response);
  scoii_call_send (call, response);
  return TRUE;
}

const ScoiiHandler scoii_handler_reflection = { .receive = receive, .endless = TRUE };
