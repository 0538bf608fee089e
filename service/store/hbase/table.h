/* table.h: the name and the schema of the table. A row of the store is a row with one cell. */
#pragma once

#include "store/hbase/gateways.h"

#define SCOII_TABLE_FAMILY "d"

typedef struct
{
  char *space;
  char *name;
} ScoiiTable;

/* @text is "[NAMESPACE:]NAME", or NULL for the default. */
gboolean scoii_table_parse (ScoiiTable *table, const char *text, GError **error);
void scoii_table_clear (ScoiiTable *table);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiTable, scoii_table_clear)

/* Returns: (transfer full): the commands that create the table in the HBase shell. */
char *scoii_table_schema (const ScoiiTable *table);

/* Creates the table if it is missing, with a region for each hash byte if @split. Refuses one that
 * would lose data. */
gboolean scoii_table_prepare (const ScoiiTable *table, ScoiiGateways *gateways, gboolean split,
                              GError **error);

/* Returns: (transfer full): a copy, as the generated code holds a binary field. */
static inline GByteArray *
scoii_binary_new (gconstpointer data, gsize size)
{
  return g_byte_array_append (g_byte_array_sized_new ((guint)size), data, (guint)size);
}

static inline GByteArray *
scoii_binary_of_text (const char *text)
{
  return scoii_binary_new (text, strlen (text));
}

static inline gboolean
scoii_binary_is_text (const GByteArray *binary, const char *text)
{
  return binary->len == strlen (text) && (!*text || memcmp (binary->data, text, binary->len) == 0);
}
