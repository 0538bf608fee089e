#include "store/open.h"

#include "store/folder/folder.h"
#include "store/hbase/hbase.h"
#include "store/hbase/table.h"

#define DEFAULT_DATA "scoii-data"

GOptionEntry *
scoii_store_options_entries (ScoiiStoreOptions *options)
{
  const GOptionEntry entries[] = {
    { "data", 0, 0, G_OPTION_ARG_FILENAME, &options->data,
      "Keep the data in this folder (default " DEFAULT_DATA ")", "DIR" },
    { "recover", 0, 0, G_OPTION_ARG_NONE, &options->recover,
      "Open a folder whose log is damaged, and say what is dropped", NULL },
    { "hbase", 0, 0, G_OPTION_ARG_STRING, &options->hbase,
      "Keep it in HBase, through these Thrift2 gateways", "HOST:PORT|URL[,...]" },
    { "table", 0, 0, G_OPTION_ARG_STRING, &options->table, "The HBase table (default scoii)",
      "[NAMESPACE:]NAME" },
    { "hbase-framed", 0, 0, G_OPTION_ARG_NONE, &options->hbase_framed,
      "The gateway uses the framed transport", NULL },
    { "hbase-compact", 0, 0, G_OPTION_ARG_NONE, &options->hbase_compact,
      "The gateway uses the compact protocol", NULL },
    { "hbase-ca", 0, 0, G_OPTION_ARG_FILENAME, &options->hbase_ca,
      "Trust these authorities for an https:// gateway", "FILE" },
    { "hbase-headers", 0, 0, G_OPTION_ARG_FILENAME, &options->hbase_headers,
      "Send this file's \"Name: value\" lines to an HTTP gateway", "FILE" },
    { "hbase-timeout", 0, 0, G_OPTION_ARG_INT, &options->hbase_timeout,
      "Give up on a request to HBase after this long (default 15)", "SECONDS" },
    G_OPTION_ENTRY_NULL,
  };

  return g_memdup2 (entries, sizeof entries);
}

void
scoii_store_options_clear (ScoiiStoreOptions *options)
{
  g_free (options->data);
  g_free (options->hbase);
  g_free (options->table);
  g_free (options->hbase_ca);
  g_free (options->hbase_headers);
  *options = (ScoiiStoreOptions){ 0 };
}

static gboolean
check (const ScoiiStoreOptions *options, GError **error)
{
  if (options->data && options->hbase)
    return scoii_fail (error, SCOII_ERROR_INVALID, "give either --data or --hbase, not both");
  if (options->recover && options->hbase)
    return scoii_fail (error, SCOII_ERROR_INVALID, "--recover is for a folder, not for --hbase");
  if (!options->hbase
      && (options->table || options->hbase_framed || options->hbase_compact || options->hbase_ca
          || options->hbase_headers || options->hbase_timeout))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "--table and the --hbase-* options need --hbase");
  return options->hbase_timeout >= 0
         || scoii_fail (error, SCOII_ERROR_INVALID, "--hbase-timeout cannot be negative");
}

ScoiiStore *
scoii_store_open (const ScoiiStoreOptions *options, GError **error)
{
  if (!check (options, error))
    return NULL;
  if (options->hbase)
    return scoii_hbase_open (options, error);

  const char *path = options->data ? options->data : DEFAULT_DATA;
  return options->recover ? scoii_folder_recover (path, error) : scoii_folder_open (path, error);
}

char *
scoii_store_schema (const ScoiiStoreOptions *options, GError **error)
{
  g_auto (ScoiiTable) table = { 0 };

  return scoii_table_parse (&table, options->table, error) ? scoii_table_schema (&table) : NULL;
}
