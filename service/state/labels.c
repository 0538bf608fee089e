/* A sorted list of leaves, each a sorted list of objects. Leaves and objects are shared between
 * copies, and a shared leaf is copied before it is changed. */
#include "state/labels.h"

#include <string.h>

#include "model/search.h"
#include "state/identity.h"

#define LEAF_SIZE 256

/* The texts follow the labels, in the same allocation. */
typedef struct
{
  gint references;
  guint32 n_labels;
  ScoiiLabel labels[];
} Labelled;

typedef struct
{
  gint references;
  guint32 n; /* never 0 */
  Labelled *objects[LEAF_SIZE];
} Leaf;

struct ScoiiLabels
{
  gint references;
  GPtrArray *leaves;
};

typedef struct
{
  guint leaf, index;
  const Labelled *found;
} Spot;

static const char *
name_of (const Labelled *object)
{
  return (const char *)(object->labels + object->n_labels);
}

static Labelled *
object_new (const char *name, const ScoiiLabel *labels, guint n_labels)
{
  gsize size = sizeof (Labelled) + n_labels * sizeof *labels + strlen (name) + 1;

  for (guint i = 0; i < n_labels; i++)
    size += strlen (labels[i].key) + strlen (labels[i].value) + 2;

  Labelled *object = g_malloc (size);
  char *text = g_stpcpy ((char *)(object->labels + n_labels), name) + 1;

  object->references = 1;
  object->n_labels = n_labels;
  for (guint i = 0; i < n_labels; i++)
    {
      char *value = g_stpcpy (text, labels[i].key) + 1;

      object->labels[i] = (ScoiiLabel){ text, value, labels[i].window, labels[i].set_at };
      text = g_stpcpy (value, labels[i].value) + 1;
    }
  return object;
}

static void
object_unref (Labelled *object)
{
  if (g_atomic_int_dec_and_test (&object->references))
    g_free (object);
}

static Leaf *
leaf_new (Labelled *const *objects, guint n)
{
  Leaf *leaf = g_new (Leaf, 1);

  leaf->references = 1;
  leaf->n = n;
  memcpy (leaf->objects, objects, n * sizeof *objects);
  return leaf;
}

static void
leaf_unref (gpointer data)
{
  Leaf *leaf = data;

  if (!g_atomic_int_dec_and_test (&leaf->references))
    return;
  for (guint i = 0; i < leaf->n; i++)
    object_unref (leaf->objects[i]);
  g_free (leaf);
}

ScoiiLabels *
scoii_labels_new (void)
{
  ScoiiLabels *labels = g_new (ScoiiLabels, 1);

  *labels = (ScoiiLabels){ 1, g_ptr_array_new_with_free_func (leaf_unref) };
  return labels;
}

ScoiiLabels *
scoii_labels_copy (const ScoiiLabels *labels)
{
  ScoiiLabels *copy = scoii_labels_new ();

  for (guint i = 0; i < labels->leaves->len; i++)
    {
      Leaf *leaf = labels->leaves->pdata[i];

      g_atomic_int_inc (&leaf->references);
      g_ptr_array_add (copy->leaves, leaf);
    }
  return copy;
}

ScoiiLabels *
scoii_labels_ref (ScoiiLabels *labels)
{
  g_atomic_int_inc (&labels->references);
  return labels;
}

void
scoii_labels_unref (ScoiiLabels *labels)
{
  if (!g_atomic_int_dec_and_test (&labels->references))
    return;
  g_ptr_array_unref (labels->leaves);
  g_free (labels);
}

gboolean
scoii_labels_is_empty (const ScoiiLabels *labels)
{
  return labels->leaves->len == 0;
}

/* Returns: where @name is or would go. */
static Spot
find (const ScoiiLabels *labels, const char *name)
{
  Leaf *const *leaves = (Leaf *const *)labels->leaves->pdata;
  Spot spot = { 0 };

  if (scoii_labels_is_empty (labels))
    return spot;
  spot.leaf = (guint)SCOII_SEARCH (labels->leaves->len - 1, i,
                                   strcmp (name_of (leaves[i + 1]->objects[0]), name) <= 0);

  const Leaf *leaf = leaves[spot.leaf];
  spot.index = (guint)SCOII_SEARCH (leaf->n, i, strcmp (name_of (leaf->objects[i]), name) < 0);
  if (spot.index < leaf->n && g_str_equal (name_of (leaf->objects[spot.index]), name))
    spot.found = leaf->objects[spot.index];
  return spot;
}

const ScoiiLabel *
scoii_labels_get (const ScoiiLabels *labels, const char *object, gsize *n_labels)
{
  const Labelled *found = find (labels, object).found;

  *n_labels = found ? found->n_labels : 0;
  return found ? found->labels : NULL;
}

void
scoii_labels_list (const ScoiiLabels *labels, const char *first, ScoiiLabelsFunc visit,
                   gpointer user_data)
{
  for (Spot at = find (labels, first); at.leaf < labels->leaves->len; at.leaf++, at.index = 0)
    for (const Leaf *leaf = labels->leaves->pdata[at.leaf]; at.index < leaf->n; at.index++)
      {
        const Labelled *object = leaf->objects[at.index];

        if (!visit (name_of (object), object->labels, object->n_labels, user_data))
          return;
      }
}

static Leaf *
own_leaf (ScoiiLabels *labels, guint index)
{
  Leaf *shared = labels->leaves->pdata[index];

  if (g_atomic_int_get (&shared->references) == 1)
    return shared;
  for (guint i = 0; i < shared->n; i++)
    g_atomic_int_inc (&shared->objects[i]->references);
  labels->leaves->pdata[index] = leaf_new (shared->objects, shared->n);
  leaf_unref (shared);
  return labels->leaves->pdata[index];
}

/* Takes @object, and puts it in place of the one of its name. */
static void
store (ScoiiLabels *labels, Labelled *object)
{
  Spot at = find (labels, name_of (object));

  if (scoii_labels_is_empty (labels))
    {
      g_ptr_array_add (labels->leaves, leaf_new (&object, 1));
      return;
    }

  Leaf *leaf = own_leaf (labels, at.leaf);
  if (at.found)
    object_unref (leaf->objects[at.index]);
  else
    memmove (leaf->objects + at.index + 1, leaf->objects + at.index,
             (leaf->n++ - at.index) * sizeof object);
  leaf->objects[at.index] = object;
  if (leaf->n == LEAF_SIZE)
    {
      leaf->n /= 2;
      g_ptr_array_insert (labels->leaves, (gint)at.leaf + 1,
                          leaf_new (leaf->objects + leaf->n, leaf->n));
    }
}

void
scoii_labels_forget (ScoiiLabels *labels, const char *object)
{
  Spot at = find (labels, object);

  if (!at.found)
    return;

  Leaf *leaf = own_leaf (labels, at.leaf);
  object_unref (leaf->objects[at.index]);
  memmove (leaf->objects + at.index, leaf->objects + at.index + 1,
           (--leaf->n - at.index) * sizeof (Labelled *));
  if (leaf->n == 0)
    g_ptr_array_remove_index (labels->leaves, at.leaf);
}

gboolean
scoii_label_edit_check (const ScoiiLabelEdit *edit, GError **error)
{
  const ScoiiLabel *label = &edit->label;

  if (!scoii_name_require (edit->object, "the object", error)
      || !scoii_name_require (label->key, "the key", error))
    return FALSE;
  if (!*edit->object)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the object is empty");
  if (!*label->key || strchr (label->key, '='))
    return scoii_fail (error, SCOII_ERROR_INVALID, "the key is empty or holds \"=\"");
  if (label->value && strlen (label->value) > SCOII_MAX_LABEL_BYTES)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the value is longer than the limit of %d bytes",
                       SCOII_MAX_LABEL_BYTES);
  if (label->value && !g_utf8_validate (label->value, -1, NULL))
    return scoii_fail (error, SCOII_ERROR_INVALID, "the value is not UTF-8 text");
  if (label->window.from >= label->window.to || label->window.from < SCOII_TIME_MIN
      || label->window.to > SCOII_TIME_MAX)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the window must begin before it ends");
  return TRUE;
}

enum
{
  HAS_VALUE = 1,
  HAS_FROM = 2,
  HAS_TO = 4,
  HAS_SET_AT = 8,
};

void
scoii_label_edit_encode (const ScoiiLabelEdit *edit, GByteArray *out)
{
  const ScoiiLabel *label = &edit->label;
  guint has = (label->value ? HAS_VALUE : 0) | (label->window.from > SCOII_TIME_MIN ? HAS_FROM : 0)
              | (label->window.to < SCOII_TIME_MAX ? HAS_TO : 0) | (label->set_at ? HAS_SET_AT : 0);

  scoii_put_unsigned (out, has);
  scoii_put_text (out, edit->object);
  scoii_put_text (out, label->key);
  if (has & HAS_VALUE)
    scoii_put_text (out, label->value);
  if (has & HAS_FROM)
    scoii_put_signed (out, label->window.from);
  if (has & HAS_TO)
    scoii_put_signed (out, label->window.to);
  if (has & HAS_SET_AT)
    scoii_put_signed (out, label->set_at);
}

static gboolean
read_edit (ScoiiReader *reader, ScoiiLabelEdit *edit)
{
  guint has = scoii_get_count (reader, HAS_VALUE | HAS_FROM | HAS_TO | HAS_SET_AT);

  edit->object = scoii_get_text (reader);
  edit->label.key = scoii_get_text (reader);
  edit->label.value = has & HAS_VALUE ? scoii_get_text (reader) : NULL;
  edit->label.window.from = has & HAS_FROM ? scoii_get_signed (reader) : SCOII_TIME_MIN;
  edit->label.window.to = has & HAS_TO ? scoii_get_signed (reader) : SCOII_TIME_MAX;
  edit->label.set_at = has & HAS_SET_AT ? scoii_get_time (reader) : 0;
  return scoii_reader_require (reader, scoii_label_edit_check (edit, NULL));
}

static gboolean
precedes (const ScoiiLabel *a, const ScoiiLabel *b)
{
  int order = strcmp (a->key, b->key);

  return order ? order < 0 : a->window.to <= b->window.from;
}

/* Puts @label into one object's @list, cutting back the labels of its key that it overlaps. */
static void
overlay (GArray *list, const ScoiiLabel *label)
{
  const ScoiiLabel *old = (const ScoiiLabel *)list->data;
  ScoiiLabel pieces[3];
  const guint first = (guint)SCOII_SEARCH (list->len, i, precedes (&old[i], label));
  guint end = first, n = 0;

  while (end < list->len && g_str_equal (old[end].key, label->key)
         && old[end].window.from < label->window.to)
    end++;

  if (first < end && old[first].window.from < label->window.from)
    {
      pieces[n] = old[first];
      pieces[n++].window.to = label->window.from;
    }
  if (label->value)
    pieces[n++] = *label;
  if (first < end && old[end - 1].window.to > label->window.to)
    {
      pieces[n] = old[end - 1];
      pieces[n++].window.from = label->window.to;
    }
  if (first < end)
    g_array_remove_range (list, first, end - first);
  g_array_insert_vals (list, first, pieces, n);
}

void
scoii_labels_apply (ScoiiLabels *labels, ScoiiReader *reader)
{
  g_autoptr (GArray) list = g_array_sized_new (FALSE, FALSE, sizeof (ScoiiLabel), 4);
  ScoiiLabelEdit edit;
  gboolean more = scoii_reader_left (reader) > 0 && read_edit (reader, &edit);

  while (more)
    {
      const char *object = edit.object;
      gsize n_old;
      const ScoiiLabel *old = scoii_labels_get (labels, object, &n_old);

      g_array_append_vals (g_array_set_size (list, 0), old, (guint)n_old);
      do
        {
          overlay (list, &edit.label);
          more = scoii_reader_left (reader) > 0 && read_edit (reader, &edit);
        }
      while (more && g_str_equal (edit.object, object));

      if (list->len > 0)
        store (labels, object_new (object, (const ScoiiLabel *)list->data, list->len));
      else
        scoii_labels_forget (labels, object);
    }
}
