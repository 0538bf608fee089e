/* open.h: chooses a store from the server's options, and opens it. */
#pragma once

#include "store/store.h"

/* Zeroed, it means the folder "scoii-data". Each member is the option of the same name. */
typedef struct
{
  char *data;             /* a folder, made if it is missing */
  gboolean recover;       /* as scoii_folder_recover */
  char *hbase;            /* gateways: "HOST:PORT" or "http[s]://HOST:PORT/PATH", comma-separated */
  char *table;            /* "[NAMESPACE:]NAME" */
  gboolean hbase_framed;  /* the gateway's transport is framed */
  gboolean hbase_compact; /* its protocol is compact, not binary */
  char *hbase_ca;         /* a PEM file of the authorities to trust in place of the system's */
  char *hbase_headers;    /* a file of "Name: value" lines to send with each HTTP request */
  gint hbase_timeout;     /* seconds that one call may wait for the gateways; 0 for the default */
} ScoiiStoreOptions;

/* Returns: (transfer full): the options that fill @options, ended by an empty entry. They suit
 * g_option_group_add_entries. Free the array with g_free. */
GOptionEntry *scoii_store_options_entries (ScoiiStoreOptions *options);
void scoii_store_options_clear (ScoiiStoreOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiStoreOptions, scoii_store_options_clear)

/* Opens the store, creating the folder or table on first use. SCOII_ERROR_UNAVAILABLE means that
 * no gateway answers yet, so trying again may help; any other error needs the operator.
 * Returns: (transfer full): the store, or NULL with @error set. */
ScoiiStore *scoii_store_open (const ScoiiStoreOptions *options, GError **error);

/* Returns: (transfer full): the HBase shell commands that create the table, or NULL. */
char *scoii_store_schema (const ScoiiStoreOptions *options, GError **error);
