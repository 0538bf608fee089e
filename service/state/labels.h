/* labels.h: a site's labels, by object. A copy shares all that it does not change, so it is cheap
 * even for millions. Only a copy that no other thread has seen may be changed. */
#pragma once

#include "model/bytes.h"
#include "model/error.h"
#include "model/fix.h"

#define SCOII_MAX_LABEL_BYTES 2048 /* of a value */

typedef struct
{
  const char *key, *value;
  ScoiiWindow window;
  gint64 set_at; /* 0 if it was set in format 1 */
} ScoiiLabel;

typedef struct
{
  const char *object;
  ScoiiLabel label; /* a NULL value takes the key off within the window */
} ScoiiLabelEdit;

/* Returns: FALSE to stop. */
typedef gboolean (*ScoiiLabelsFunc) (const char *object, const ScoiiLabel *labels, gsize n_labels,
                                     gpointer user_data);

typedef struct ScoiiLabels ScoiiLabels;

ScoiiLabels *scoii_labels_new (void);
ScoiiLabels *scoii_labels_copy (const ScoiiLabels *labels);
ScoiiLabels *scoii_labels_ref (ScoiiLabels *labels);
void scoii_labels_unref (ScoiiLabels *labels);

gboolean scoii_labels_is_empty (const ScoiiLabels *labels);
/* Returns: (transfer none): the labels of @object, by key and time. One key's never overlap. */
const ScoiiLabel *scoii_labels_get (const ScoiiLabels *labels, const char *object, gsize *n_labels);
/* Visits the labelled objects in order, from the name @first on. */
void scoii_labels_list (const ScoiiLabels *labels, const char *first, ScoiiLabelsFunc visit,
                        gpointer user_data);

/* Fails with SCOII_ERROR_INVALID. */
gboolean scoii_label_edit_check (const ScoiiLabelEdit *edit, GError **error);
void scoii_label_edit_encode (const ScoiiLabelEdit *edit, GByteArray *out);

/* Applies the encoded edits that fill @reader, and fails it if one is not sound. It is quickest if
 * each object's come together. */
void scoii_labels_apply (ScoiiLabels *labels, ScoiiReader *reader);
void scoii_labels_forget (ScoiiLabels *labels, const char *object);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiLabels, scoii_labels_unref)
