/* names.h: numbers distinct strings from 0, in the order in which they come. Not for two threads
 * at once, unless both only read. */
#pragma once

#include <glib.h>

#define SCOII_NO_NAME G_MAXUINT32

typedef struct ScoiiNames ScoiiNames;

/* Borrowed strings, which may repeat. */
typedef struct
{
  const char *const *items;
  gsize n;
} ScoiiTexts;

/* The same for all tables in one process, and never stored. */
guint64 scoii_name_hash (const char *name);

ScoiiNames *scoii_names_new (void);
void scoii_names_free (ScoiiNames *names);

/* Copies @name if it is new. Returns: its number. */
guint32 scoii_names_add (ScoiiNames *names, const char *name);
guint32 scoii_names_add_hashed (ScoiiNames *names, const char *name, guint64 hash);

/* Returns: the number of @name, or SCOII_NO_NAME. */
guint32 scoii_names_find (const ScoiiNames *names, const char *name, guint64 hash);

/* Returns: (transfer none): all of them by number, until the next is added. */
const char **scoii_names_list (const ScoiiNames *names);
guint32 scoii_names_count (const ScoiiNames *names);

/* Returns: (transfer none): valid until @names is freed. */
const char *scoii_names_get (const ScoiiNames *names, guint32 number);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiNames, scoii_names_free)
