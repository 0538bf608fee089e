/* open.h: chooses a store from the server's options, and opens it. */
#pragma once

#include "store/options.h"
#include "store/store.h"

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
