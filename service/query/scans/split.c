#include "query/scans/split.h"

#include <stdlib.h>

#include "model/sort.h"
#include "query/hints.h"

#define CHANGES G_MAXUINT16

G_STATIC_ASSERT (SCOII_MAX_SPLIT_VALUES + 1 < CHANGES);

struct ScoiiSplit
{
  ScoiiQuery *query;
  const char *key;
  ScoiiWindow window;
  ScoiiNames *found;
  SCOII_VECTOR (const char *) changing, steady; /* the objects on which the label was set */
  SCOII_VECTOR (guint16) classes;               /* the values of the steady ones */
  const char **values;
  ScoiiHint hint;               /* for the key */
  SCOII_VECTOR (guint16) known; /* by object: 1 + its one value, CHANGES, or 0 until it is met */
};

static gboolean
find_values (const char *object, const ScoiiLabel *labels, gsize n_labels, gpointer data)
{
  ScoiiSplit *split = data;
  gboolean changes = FALSE;

  for (const ScoiiLabel *label = labels; label < labels + n_labels; label++)
    {
      if (!split->hint.found)
        scoii_hint_offer (&split->hint, label->key);
      if (!g_str_equal (label->key, split->key) || label->window.from >= split->window.to)
        continue;

      const guint32 value = scoii_names_add (split->found, label->value);
      if (label->window.from > SCOII_TIME_MIN || label->window.to < split->window.to)
        changes = TRUE;
      else if (value)
        {
          *scoii_vector_push (&split->steady) = object;
          *scoii_vector_push (&split->classes) = (guint16)value;
        }
    }
  if (changes)
    *scoii_vector_push (&split->changing) = object;
  return scoii_names_count (split->found) <= SCOII_MAX_SPLIT_VALUES + 1;
}

/* They were numbered as they were found. */
static void
sort_values (ScoiiSplit *split, guint32 n_values)
{
  const char *const *found = scoii_names_list (split->found);
  g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, n_values);
  g_autofree guint16 *numbers = g_new (guint16, n_values);

  for (guint32 i = 0; i < n_values; i++)
    order[i].value = i;
  scoii_sort_by_name (order, n_values, found);
  split->values = g_new (const char *, n_values);
  for (guint32 i = 0; i < n_values; i++)
    {
      split->values[i] = found[order[i].value];
      numbers[order[i].value] = (guint16)i;
    }
  for (gsize i = 0; i < split->classes.n; i++)
    split->classes.data[i] = numbers[split->classes.data[i]];
}

ScoiiSplit *
scoii_split_new (ScoiiQuery *query, const char *key, ScoiiWindow window, GError **error)
{
  g_autoptr (ScoiiSplit) split = g_new (ScoiiSplit, 1);
  const ScoiiAutomatic automatic = scoii_automatic_find_key (key);

  *split = (ScoiiSplit){ query, key, window, scoii_names_new (), .hint = { .word = key } };
  scoii_names_add (split->found, "");
  if (automatic)
    {
      if (!scoii_labeller_check (&query->labeller, automatic, error))
        return NULL;
      scoii_hint_offer (&split->hint, key);
      scoii_names_add (split->found, scoii_automatic_get_value (automatic));
    }
  scoii_labels_list (query->snapshot->state->labels, "", find_values, split);

  const guint32 n_values = scoii_names_count (split->found);
  if (n_values > SCOII_MAX_SPLIT_VALUES + 1)
    {
      scoii_fail (error, SCOII_ERROR_INVALID, "by_label: \"%s\" has more than %d values", key,
                  SCOII_MAX_SPLIT_VALUES);
      return NULL;
    }
  sort_values (split, n_values);
  /* A single object may be all that has some key. */
  if (!query->question->min_objects)
    scoii_hint_warn (&split->hint, "no object has a label with the key", query->warnings);
  return g_steal_pointer (&split);
}

void
scoii_split_free (ScoiiSplit *split)
{
  scoii_names_free (split->found);
  g_free (split->changing.data);
  g_free (split->steady.data);
  g_free (split->classes.data);
  scoii_hint_clear (&split->hint);
  g_free (split->values);
  g_free (split->known.data);
  g_free (split);
}

ScoiiTexts
scoii_split_get_values (const ScoiiSplit *split)
{
  return (ScoiiTexts){ split->values, scoii_names_count (split->found) };
}

gboolean
scoii_split_is_automatic (const ScoiiSplit *split)
{
  return scoii_automatic_find_key (split->key) != 0;
}

ScoiiClasses
scoii_split_get_classes (const ScoiiSplit *split)
{
  return (ScoiiClasses){ { split->changing.data, split->changing.n },
                         { split->steady.data, split->steady.n },
                         split->classes.data };
}

void
scoii_split_forget (ScoiiSplit *split)
{
  split->known.n = 0;
}

/* Sets @during to a time around @time in which the value stays the same. */
static guint32
look_up (const ScoiiSplit *split, const char *object, gint64 time, ScoiiWindow *during)
{
  gsize n_labels;
  const ScoiiLabel *labels = scoii_labeller_get (&split->query->labeller, object,
                                                 scoii_automatic_find_key (split->key), &n_labels);

  *during = SCOII_ALL_TIME;
  for (const ScoiiLabel *label = labels; label < labels + n_labels; label++)
    {
      if (!g_str_equal (label->key, split->key))
        continue;
      if (label->window.to <= time)
        during->from = label->window.to;
      else if (label->window.from > time)
        during->to = MIN (during->to, label->window.from);
      else
        {
          const char **value
              = bsearch (&label->value, split->values, scoii_names_count (split->found),
                         sizeof *value, scoii_compare_texts);

          *during = label->window;
          return value ? (guint32)(value - split->values) : 0;
        }
    }
  return 0;
}

guint32
scoii_split_get (ScoiiSplit *split, const ScoiiObject *object, gint64 time, gint64 *until)
{
  guint16 *known = scoii_vector_at (&split->known, object->number);
  ScoiiWindow during = SCOII_ALL_TIME;
  guint32 value = *known - 1U;

  if (*known == 0 || *known == CHANGES)
    {
      value = look_up (split, object->name, time, &during);
      *known = during.from == SCOII_TIME_MIN && during.to == SCOII_TIME_MAX ? (guint16)(value + 1)
                                                                            : CHANGES;
    }
  if (until)
    *until = during.to;
  return value;
}
