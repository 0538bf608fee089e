/* split.h: sorts objects, moment by moment, by the value that they have for one label. The values
 * are numbered in the order of their text, from 0 for "", which an object without the label has. */
#pragma once

#include "query/query.h"

#define SCOII_MAX_SPLIT_VALUES 10000

typedef struct ScoiiSplit ScoiiSplit;

/* Numbers the values that @key has during @window. Fails with SCOII_ERROR_INVALID. */
ScoiiSplit *scoii_split_new (ScoiiQuery *query, const char *key, ScoiiWindow window,
                             GError **error);
void scoii_split_free (ScoiiSplit *split);

/* Returns: (transfer none): the values by number. */
ScoiiTexts scoii_split_get_values (const ScoiiSplit *split);

/* Whether the label is automatic, so that any object may have it, and none may be nameless. */
gboolean scoii_split_is_automatic (const ScoiiSplit *split);
/* Returns: (transfer none): what a census needs, to give each nameless object its value as class.
 */
ScoiiClasses scoii_split_get_classes (const ScoiiSplit *split);

/* Call it when objects are about to be numbered afresh. */
void scoii_split_forget (ScoiiSplit *split);

/* Returns: the value of @object at @time. It has that at least until *@until (optional). */
guint32 scoii_split_get (ScoiiSplit *split, const ScoiiObject *object, gint64 time, gint64 *until);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiSplit, scoii_split_free)
