#include "query/filter.h"

#include "model/sort.h"
#include "model/vector.h"

#define WANTED 1U
#define BARRED 2U

/* An object has one value for a key at a time, so it has a wanted value for every key just when it
 * has as many wanted labels as there are keys. */
struct ScoiiLabelFilter
{
  const ScoiiSnapshot *snapshot;
  GHashTable *roles; /* from KEY=VALUE to WANTED, BARRED or both */
  gint64 n_keys;
  GString *text;
  SCOII_VECTOR (ScoiiKeyed) changes; /* a time, and a role shifted left over 1 for a begin */
};

static gboolean
add_roles (ScoiiLabelFilter *filter, const char *field, ScoiiTexts labels, guint role,
           GError **error)
{
  for (gsize i = 0; i < labels.n; i++)
    {
      const char *label = labels.items[i];
      guint roles = GPOINTER_TO_UINT (g_hash_table_lookup (filter->roles, label));

      if (*label == '=' || !strchr (label, '='))
        return scoii_fail (error, SCOII_ERROR_INVALID, "options.%s: \"%s\" is not KEY=VALUE", field,
                           label);
      g_hash_table_insert (filter->roles, (gpointer)label, GUINT_TO_POINTER (roles | role));
    }
  return TRUE;
}

ScoiiLabelFilter *
scoii_label_filter_new (const ScoiiSnapshot *snapshot, ScoiiTexts only, ScoiiTexts without,
                        GError **error)
{
  g_autoptr (ScoiiLabelFilter) filter = g_new0 (ScoiiLabelFilter, 1);
  g_autoptr (ScoiiNames) keys = scoii_names_new ();

  filter->snapshot = snapshot;
  filter->roles = g_hash_table_new (g_str_hash, g_str_equal);
  filter->text = g_string_new (NULL);
  if (!add_roles (filter, "only", only, WANTED, error)
      || !add_roles (filter, "without", without, BARRED, error))
    return NULL;
  for (gsize i = 0; i < only.n; i++)
    {
      g_autofree char *key = g_strndup (only.items[i], strcspn (only.items[i], "="));

      scoii_names_add (keys, key);
    }
  filter->n_keys = scoii_names_count (keys);
  return g_steal_pointer (&filter);
}

void
scoii_label_filter_free (ScoiiLabelFilter *filter)
{
  g_hash_table_unref (filter->roles);
  g_string_free (filter->text, TRUE);
  g_free (filter->changes.data);
  g_free (filter);
}

static void
list_changes (ScoiiLabelFilter *filter, const char *object)
{
  gsize n_labels;
  const ScoiiLabel *labels = scoii_labels_get (filter->snapshot->state->labels, object, &n_labels);

  filter->changes.n = 0;
  for (gsize i = 0; i < n_labels; i++)
    {
      guint roles;

      g_string_printf (filter->text, "%s=%s", labels[i].key, labels[i].value);
      roles = GPOINTER_TO_UINT (g_hash_table_lookup (filter->roles, filter->text->str));
      if (!roles)
        continue;
      *scoii_vector_push (&filter->changes)
          = (ScoiiKeyed){ (guint64)(labels[i].window.from - SCOII_TIME_MIN), roles << 1 | 1 };
      *scoii_vector_push (&filter->changes)
          = (ScoiiKeyed){ (guint64)(labels[i].window.to - SCOII_TIME_MIN), roles << 1 };
    }
  *scoii_vector_push (&filter->changes) = (ScoiiKeyed){ SCOII_TIME_MAX - SCOII_TIME_MIN, 0 };
  scoii_sort_keyed (filter->changes.data, filter->changes.n);
}

void
scoii_label_filter_allow (const char *object, GArray *windows, gpointer data)
{
  ScoiiLabelFilter *filter = data;
  ScoiiWindow part = { 0, SCOII_TIME_MIN };
  gint64 n_wanted = 0, n_barred = 0;

  list_changes (filter, object);
  for (gsize i = 0; i < filter->changes.n; i++)
    {
      ScoiiKeyed change = filter->changes.data[i];
      ScoiiWindow *last
          = windows->len ? &g_array_index (windows, ScoiiWindow, windows->len - 1) : NULL;
      gint64 step = change.value & 1 ? 1 : -1;

      part = (ScoiiWindow){ part.to, (gint64)change.key + SCOII_TIME_MIN };
      if (!scoii_window_is_empty (part) && n_wanted == filter->n_keys && !n_barred)
        {
          if (last && last->to == part.from)
            last->to = part.to;
          else
            g_array_append_val (windows, part);
        }
      n_wanted += change.value >> 1 & WANTED ? step : 0;
      n_barred += change.value >> 1 & BARRED ? step : 0;
    }
}
