#include "query/labels/labeller.h"

#include "index/read/cursor.h"
#include "model/limits.h"

#define MAC_FORM "xx:xx:xx:xx:xx:xx"

static const ScoiiLabel random_mac = { .key = "mac", .value = "random" };
static const ScoiiLabel still_device = { .key = "still", .value = "yes" };

ScoiiAutomatic
scoii_automatic_find (ScoiiTexts labels)
{
  ScoiiAutomatic found = 0;

  for (gsize i = 0; i < labels.n; i++)
    if (g_str_equal (labels.items[i], "mac=random"))
      found |= SCOII_AUTOMATIC_MAC;
    else if (g_str_equal (labels.items[i], "still=yes"))
      found |= SCOII_AUTOMATIC_STILL;
  return found;
}

ScoiiAutomatic
scoii_automatic_find_key (const char *key)
{
  return (g_str_equal (key, random_mac.key) ? SCOII_AUTOMATIC_MAC : 0)
         | (g_str_equal (key, still_device.key) ? SCOII_AUTOMATIC_STILL : 0);
}

const char *
scoii_automatic_get_value (ScoiiAutomatic one)
{
  return (one == SCOII_AUTOMATIC_MAC ? random_mac : still_device).value;
}

void
scoii_labeller_clear (ScoiiLabeller *labeller)
{
  g_clear_pointer (&labeller->judged, scoii_still_free);
  g_free (labeller->labels.data);
}

static gboolean
is_like (const ScoiiLabel *label, const ScoiiLabel *automatic)
{
  return g_str_equal (label->key, automatic->key) && g_str_equal (label->value, automatic->value);
}

static gboolean
seek_random_mac (G_GNUC_UNUSED const char *object, const ScoiiLabel *labels, gsize n_labels,
                 gpointer data)
{
  gboolean *found = data;

  for (gsize i = 0; i < n_labels; i++)
    *found |= is_like (&labels[i], &random_mac);
  return !*found;
}

gboolean
scoii_labeller_check (const ScoiiLabeller *labeller, ScoiiAutomatic wanted, GError **error)
{
  const ScoiiState *state = labeller->snapshot->state;
  gboolean usable = !(wanted & SCOII_AUTOMATIC_MAC) || !state->config->pseudonyms;

  if (!usable)
    scoii_labels_list (state->labels, "", seek_random_mac, &usable);
  return usable
         || scoii_fail (
             error, SCOII_ERROR_INVALID,
             "mac=random: this site stores pseudonyms, which do not show whether an "
             "address was random. Set that label on the addresses yourself to use it here");
}

/* No maker gives out an address whose first byte has the bit 2, "locally administered". */
static gboolean
is_random_mac (const char *name)
{
  if (!name[0] || !name[1] || !(g_ascii_xdigit_value (name[1]) & 2))
    return FALSE;
  for (gsize i = 0; i < sizeof MAC_FORM; i++)
    if (MAC_FORM[i] == 'x' ? !g_ascii_isxdigit (name[i]) : name[i] != MAC_FORM[i])
      return FALSE;
  return TRUE;
}

const ScoiiStill *
scoii_labeller_get_still (ScoiiLabeller *labeller)
{
  if (!labeller->still && !*labeller->failure)
    labeller->still = labeller->judged = scoii_still_find (labeller->snapshot, *labeller->window,
                                                           labeller->cancel, labeller->failure);
  return labeller->still;
}

/* A label that was set has its own copy of its text. */
gboolean
scoii_label_is_automatic (const ScoiiLabel *label)
{
  return label->key == random_mac.key || label->key == still_device.key;
}

/* Adds @label for the parts of @window in which none of @set has its key. */
static void
add_automatic (ScoiiLabeller *labeller, ScoiiLabel label, ScoiiWindow window, const ScoiiLabel *set,
               gsize n_set)
{
  for (gsize i = 0; i <= n_set; i++)
    if (i == n_set || g_str_equal (set[i].key, label.key))
      {
        label.window = window;
        if (i < n_set)
          {
            label.window.to = MIN (window.to, set[i].window.from);
            window.from = MAX (window.from, set[i].window.to);
          }
        if (!scoii_window_is_empty (label.window))
          *scoii_vector_push (&labeller->labels) = label;
      }
}

static int
compare_labels (gconstpointer left, gconstpointer right)
{
  const ScoiiLabel *a = left, *b = right;
  const int order = strcmp (a->key, b->key);

  return order ? order : (a->window.from > b->window.from) - (a->window.from < b->window.from);
}

const ScoiiLabel *
scoii_labeller_get (ScoiiLabeller *labeller, const char *object, ScoiiAutomatic wanted,
                    gsize *n_labels)
{
  const ScoiiLabel *set = scoii_labels_get (labeller->snapshot->state->labels, object, n_labels);
  const ScoiiStill *still
      = wanted & SCOII_AUTOMATIC_STILL ? scoii_labeller_get_still (labeller) : NULL;
  gsize n_spells = 0;
  const ScoiiWindow *spells = still ? scoii_still_get (still, object, &n_spells) : NULL;

  labeller->labels.n = 0;
  if (wanted & SCOII_AUTOMATIC_MAC && is_random_mac (object))
    add_automatic (labeller, random_mac, SCOII_ALL_TIME, set, *n_labels);
  for (gsize i = 0; i < n_spells; i++)
    add_automatic (labeller, still_device, spells[i], set, *n_labels);
  if (!labeller->labels.n)
    return set;
  for (gsize i = 0; i < *n_labels; i++)
    *scoii_vector_push (&labeller->labels) = set[i];
  if (*n_labels)
    qsort (labeller->labels.data, labeller->labels.n, sizeof *set, compare_labels);
  *n_labels = labeller->labels.n;
  return labeller->labels.data;
}

typedef struct
{
  ScoiiScan *scan;
  ScoiiLabeller *labeller;
  ScoiiDevices *devices;
} DeviceCount;

static gboolean
count_device (const ScoiiObject *object, gpointer data)
{
  const DeviceCount *count = data;
  ScoiiFix last;
  gsize n;

  if (!*object->name
      || !scoii_object_find_last (count->scan, object, *count->labeller->window, &last))
    return TRUE;

  const ScoiiLabel *labels
      = scoii_labeller_get (count->labeller, object->name, SCOII_AUTOMATIC_ALL, &n);
  count->devices->objects++;
  for (gsize i = 0; i < n; i++)
    if (scoii_window_holds (labels[i].window, last.time))
      {
        count->devices->random += (guint64)is_like (&labels[i], &random_mac);
        count->devices->still += (guint64)is_like (&labels[i], &still_device);
      }
  return TRUE;
}

gboolean
scoii_count_devices (const ScoiiSnapshot *snapshot, ScoiiWindow extent, const ScoiiCancel *cancel,
                     ScoiiDevices *devices, GError **error)
{
  const ScoiiWindow day = { MAX (extent.from, extent.to - SCOII_DAY), extent.to };
  g_autoptr (ScoiiScan) scan = scoii_scan_new_background (&snapshot->view, cancel);
  g_auto (ScoiiLabeller) labeller = { snapshot, &day, cancel, .failure = &scan->error };

  *devices = (ScoiiDevices){ 0 };
  if (!scoii_window_is_empty (day))
    scoii_scan_each_object (scan, day, "", count_device,
                            &(DeviceCount){ scan, &labeller, devices });
  return scoii_scan_finish (scan, error);
}
