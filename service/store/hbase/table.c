#include "store/hbase/table.h"

#define DEFAULT_SPACE "default"
#define N_REGIONS 16

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbNamespace, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbTable, g_object_unref)

gboolean
scoii_table_parse (ScoiiTable *table, const char *text, GError **error)
{
  text = text ? text : "scoii";
  if (!g_regex_match_simple ("^(\\w+:)?\\w[\\w.-]*$", text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY,
                             0))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "--table: \"%s\" is not [NAMESPACE:]NAME in letters, digits and _", text);

  const char *colon = strchr (text, ':');
  table->space = colon ? g_strndup (text, (gsize)(colon - text)) : g_strdup (DEFAULT_SPACE);
  table->name = g_strdup (colon ? colon + 1 : text);
  return TRUE;
}

void
scoii_table_clear (ScoiiTable *table)
{
  g_clear_pointer (&table->space, g_free);
  g_clear_pointer (&table->name, g_free);
}

char *
scoii_table_schema (const ScoiiTable *table)
{
  GString *text = g_string_new (NULL);

  if (!g_str_equal (table->space, DEFAULT_SPACE))
    g_string_append_printf (text, "create_namespace '%s'\n", table->space);
  g_string_append_printf (
      text, "create '%s:%s', {NAME => '" SCOII_TABLE_FAMILY "', VERSIONS => 1}, SPLITS => [",
      table->space, table->name);
  for (guint i = 1; i < N_REGIONS; i++)
    g_string_append_printf (text, "\"\\x%02X\"%s", i, i + 1 < N_REGIONS ? ", " : "]\n");
  return g_string_free (text, FALSE);
}

/* The arguments and results of the calls below. */
typedef struct
{
  HbTable *wanted;
  HbNamespace *space;
  GPtrArray *splits;
  gboolean exists;
  HbTable *found;
} Setup;

static gboolean
call_exists (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  Setup *setup = data;

  return hb_gateway_if_table_exists (client, &setup->exists, setup->wanted->name, failure, error);
}

static gboolean
call_create_space (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  return hb_gateway_if_create_namespace (client, ((Setup *)data)->space, failure, error);
}

static gboolean
call_create (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  Setup *setup = data;

  return hb_gateway_if_create_table (client, setup->wanted, setup->splits, failure, error);
}

static gboolean
call_describe (HbGatewayIf *client, gpointer data, HbFailure **failure, GError **error)
{
  Setup *setup = data;

  g_clear_object (&setup->found);
  setup->found = g_object_new (HB_TYPE_TABLE, NULL);
  return hb_gateway_if_get_table_descriptor (client, &setup->found, setup->wanted->name, failure,
                                             error);
}

/* Fails only if the gateways are out of reach. A refusal is left in @refusal. */
static gboolean
ask (ScoiiGateways *gateways, ScoiiThriftCall call, GError **refusal, GError **error)
{
  GError *failure = NULL;
  if (scoii_gateways_call (gateways, call, NULL, &failure))
    return TRUE;

  gboolean refused = failure->code != SCOII_ERROR_UNAVAILABLE;
  g_propagate_error (refused ? refusal : error, failure);
  return refused;
}

/* The namespace may be there already, and another server may be creating the table just now. */
static gboolean
create (Setup *setup, ScoiiGateways *gateways, GError **error)
{
  g_autoptr (GError) no_space = NULL;
  g_autoptr (GError) refusal = NULL;

  if ((!g_str_equal (setup->space->name, DEFAULT_SPACE)
       && !ask (gateways, (ScoiiThriftCall){ call_create_space, setup, T_VOID }, &no_space, error))
      || !ask (gateways, (ScoiiThriftCall){ call_create, setup, T_VOID }, &refusal, error)
      || !ask (gateways, (ScoiiThriftCall){ call_exists, setup, T_BOOL }, NULL, error))
    return FALSE;
  return !refusal || setup->exists
         || scoii_fail (
             error, SCOII_ERROR_PRECONDITION,
             "cannot create it (%s); have an administrator run the commands that "
             "--print-schema gives",
             (no_space && strstr (refusal->message, "NamespaceNotFound") ? no_space : refusal)
                 ->message);
}

static gboolean
check (const HbTable *found, GError **error)
{
  for (guint i = 0; i < found->families->len; i++)
    {
      const HbFamily *family = found->families->pdata[i];

      if (scoii_binary_is_text (family->name, SCOII_TABLE_FAMILY))
        return !family->__isset_timeToLive || family->timeToLive == G_MAXINT32
               || scoii_fail (error, SCOII_ERROR_PRECONDITION,
                              "its TTL would delete rows that are in use; set it to FOREVER, and "
                              "give each site a retention instead");
    }
  return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                     "it has no column family '" SCOII_TABLE_FAMILY
                     "'; choose another --table, or see --print-schema");
}

gboolean
scoii_table_prepare (const ScoiiTable *table, ScoiiGateways *gateways, gboolean split,
                     GError **error)
{
  g_autoptr (HbTable) wanted = g_object_new (HB_TYPE_TABLE, NULL);
  g_autoptr (HbNamespace) space = g_object_new (HB_TYPE_NAMESPACE, "name", table->space, NULL);
  g_autoptr (GPtrArray) splits
      = g_ptr_array_new_with_free_func ((GDestroyNotify)g_byte_array_unref);
  HbFamily *family = g_object_new (HB_TYPE_FAMILY, NULL);

  wanted->name->space = scoii_binary_of_text (table->space);
  wanted->name->name = scoii_binary_of_text (table->name);
  family->name = scoii_binary_of_text (SCOII_TABLE_FAMILY);
  g_ptr_array_add (wanted->families, family);
  for (guint8 byte = 1; split && byte < N_REGIONS; byte++)
    g_ptr_array_add (splits, scoii_binary_new (&byte, 1));

  /* If we may not ask about tables, assume that an administrator has made it. */
  Setup setup = { wanted, space, splits, TRUE, NULL };
  g_autoptr (GError) refusal = NULL;
  gboolean ok
      = ask (gateways, (ScoiiThriftCall){ call_exists, &setup, T_BOOL }, NULL, error)
        && (setup.exists || create (&setup, gateways, error))
        && ask (gateways, (ScoiiThriftCall){ call_describe, &setup, T_STRUCT }, &refusal, error)
        && (refusal || check (setup.found, error));

  g_clear_object (&setup.found);
  return ok;
}
