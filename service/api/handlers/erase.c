/* Erase. It first looks at what the site holds, so that its reply claims only what it did. */
#include "api/handlers/handlers.h"
#include "api/request.h"
#include "index/read/cursor.h"

#define MOST_SPELLINGS 1000

typedef struct
{
  ScoiiArena *arena;
  const ScoiiSnapshot *snapshot;
  ScoiiScan *scan;
  const ScoiiWindow *window; /* or NULL */
  ScoiiNames *names;         /* to erase, as the site stores them */
  GHashTable *spellings; /* from the plain form of each of their ids to a GPtrArray of the others */
  guint n_spellings;
  guint64 n_objects;
} Survey;

/* Whether @object has anything that the erasure takes. */
static gboolean
is_held (const Survey *survey, const ScoiiObject *object)
{
  gsize n_labels;
  ScoiiFix fix;

  return (!survey->window
          && scoii_labels_get (survey->snapshot->state->labels, object->name, &n_labels))
         || scoii_object_find_last (survey->scan, object,
                                    survey->window ? *survey->window : SCOII_ALL_TIME, &fix);
}

static gboolean
holds_name (const Survey *survey, const char *name)
{
  ScoiiObject object;

  scoii_object_init (survey->scan, &object, name, scoii_name_hash (name));
  return is_held (survey, &object);
}

static gboolean
is_mac (const char *digits)
{
  return strlen (digits) == 12 && strspn (digits, "0123456789abcdef") == 12;
}

/* Returns: (transfer full): @id in lower case, and without its separators if it is a MAC address.
 */
static char *
make_plain (const char *id)
{
  g_autofree char *lower = g_utf8_strdown (id, -1);
  char digits[18] = "";

  for (gsize i = 0, n = 0; strlen (lower) < sizeof digits && lower[i]; i++)
    if (!strchr (":-. ", lower[i]))
      digits[n++] = lower[i];
  return is_mac (digits) ? g_strdup (digits) : g_steal_pointer (&lower);
}

/* Notes @id if it is another spelling of one to erase, and the site holds it as @name. */
static void
consider (Survey *survey, const char *id, const char *name)
{
  g_autofree char *plain = make_plain (id);
  GPtrArray *others = g_hash_table_lookup (survey->spellings, plain);

  if (others && survey->n_spellings < MOST_SPELLINGS
      && scoii_names_find (survey->names, name, scoii_name_hash (name)) == SCOII_NO_NAME
      && !g_ptr_array_find_with_equal_func (others, id, g_str_equal, NULL)
      && holds_name (survey, name))
    {
      g_ptr_array_add (others, scoii_arena_strdup (survey->arena, id));
      survey->n_spellings++;
    }
}

static gboolean
consider_object (const ScoiiObject *object, gpointer survey)
{
  consider (survey, object->name, object->name);
  return TRUE;
}

static gboolean
consider_labelled (const char *object, G_GNUC_UNUSED const ScoiiLabel *labels,
                   G_GNUC_UNUSED gsize n_labels, gpointer survey)
{
  consider (survey, object, object);
  return TRUE;
}

/* A pseudonym does not show how its id was spelt, so the usual spellings are tried one by one. */
static void
try_spellings (gpointer key, G_GNUC_UNUSED gpointer others, gpointer data)
{
  Survey *survey = data;
  const char *d = key;
  g_autoptr (GPtrArray) ids = g_ptr_array_new_with_free_func (g_free);

  g_ptr_array_add (ids, g_strdup (d));
  g_ptr_array_add (ids, g_utf8_strup (d, -1));
  g_ptr_array_add (ids, g_strdup_printf ("%c%s", g_ascii_toupper (*d), d + 1));
  if (is_mac (d))
    {
      g_ptr_array_add (ids, g_strdup_printf ("%.2s:%.2s:%.2s:%.2s:%.2s:%.2s", d, d + 2, d + 4,
                                             d + 6, d + 8, d + 10));
      for (const char *separator = ".-"; *separator; separator++)
        {
          g_ptr_array_add (
              ids, g_strdup_printf ("%.4s%c%.4s%c%.4s", d, *separator, d + 4, *separator, d + 8));
          g_ptr_array_add (ids, g_ascii_strup (ids->pdata[ids->len - 1], -1));
        }
    }
  for (guint i = 0; i < ids->len; i++)
    {
      g_autofree char *name = scoii_snapshot_resolve (survey->snapshot, ids->pdata[i], NULL);

      if (name)
        consider (survey, ids->pdata[i], name);
    }
}

static gboolean
count_object (const ScoiiObject *object, gpointer data)
{
  Survey *survey = data;

  survey->n_objects += is_held (survey, object) ? 1 : 0;
  return TRUE;
}

static void
list_unknown (Survey *survey, const Scoii__V1__EraseRequest *request, const char *const *names,
              Scoii__V1__EraseResponse *response)
{
  g_autoptr (ScoiiNames) seen = scoii_names_new (), others = scoii_names_new ();

  response->unknown
      = scoii_arena_array (survey->arena, Scoii__V1__UnknownObject *, request->n_objects);
  response->other_spellings = scoii_arena_array (survey->arena, char *, survey->n_spellings);
  for (gsize i = 0; i < request->n_objects; i++)
    {
      const guint32 n_seen = scoii_names_count (seen);
      g_autofree char *plain = make_plain (request->objects[i]);
      const GPtrArray *spellings = g_hash_table_lookup (survey->spellings, plain);

      if (i % SCOII_ROSTER_PAGE == 0)
        scoii_scan_release_rosters (survey->scan);
      if (scoii_names_add (seen, names[i]) < n_seen)
        continue;
      if (!holds_name (survey, names[i]))
        {
          Scoii__V1__UnknownObject *unknown = scoii_arena_new (survey->arena, unknown_object);

          unknown->object = request->objects[i];
          unknown->spellings = (char **)spellings->pdata;
          unknown->n_spellings = spellings->len;
          response->unknown[response->n_unknown++] = unknown;
          continue;
        }
      survey->n_objects++;
      for (guint k = 0; k < spellings->len; k++)
        if (scoii_names_add (others, spellings->pdata[k]) == response->n_other_spellings)
          response->other_spellings[response->n_other_spellings++] = spellings->pdata[k];
    }
}

/* Fills @response with what erasing would do. Fixes that have expired but are still stored count.
 */
static gboolean
survey_site (ScoiiCall *call, const Scoii__V1__EraseRequest *request, const ScoiiWindow *window,
             Scoii__V1__EraseResponse *response, GError **error)
{
  ScoiiArena *arena = scoii_call_get_arena (call);
  const ScoiiSnapshot *snapshot = scoii_request_read_site (call, request->site, error);

  if (!snapshot)
    return FALSE;

  ScoiiView view = snapshot->view;
  view.horizon = SCOII_TIME_MIN;

  g_autoptr (ScoiiScan) scan = scoii_scan_new_background (&view, scoii_call_get_cancel (call));
  g_autoptr (ScoiiNames) distinct = scoii_names_new ();
  const char **names = scoii_arena_array (arena, const char *, request->n_objects);
  GHashTable *spellings = scoii_arena_keep (
      arena,
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
      (GDestroyNotify)g_hash_table_unref);
  Survey survey = { arena, snapshot, scan, window, distinct, spellings, 0, 0 };

  for (gsize i = 0; i < request->n_objects; i++)
    {
      if (!*request->objects[i])
        return scoii_fail (error, SCOII_ERROR_INVALID, "an id in objects is empty");
      if (!(names[i]
            = scoii_request_identify (arena, snapshot, request->objects[i], "objects", error)))
        return FALSE;
      scoii_names_add (distinct, names[i]);
      g_hash_table_insert (spellings, make_plain (request->objects[i]), g_ptr_array_new ());
    }
  if (request->n_objects && snapshot->state->config->pseudonyms)
    g_hash_table_foreach (spellings, try_spellings, &survey);
  else if (request->n_objects || window)
    scoii_scan_each_object (scan, window ? *window : SCOII_ALL_TIME, "",
                            request->n_objects ? consider_object : count_object, &survey);
  if (!window && !snapshot->state->config->pseudonyms)
    scoii_labels_list (snapshot->state->labels, "", consider_labelled, &survey);
  list_unknown (&survey, request, names, response);
  response->objects = survey.n_objects;
  return scoii_scan_finish (scan, error);
}

static gboolean
erase (ScoiiCall *call, gconstpointer message, gpointer reply, GError **error)
{
  const Scoii__V1__EraseRequest *request = message;
  Scoii__V1__EraseResponse *response = reply;
  g_autoptr (GError) failure = NULL;
  ScoiiWindow window;
  const ScoiiErasure erasure = { (const char *const *)request->objects, request->n_objects,
                                 request->block, request->wait, request->window ? &window : NULL };

  if (!scoii_read_window (request->window, "window", &window, error))
    return FALSE;
  if (request->window && !request->window->begin && !request->window->end)
    return scoii_fail (error, SCOII_ERROR_INVALID, "window: it needs a begin or an end");
  if (request->window && request->block)
    return scoii_fail (error, SCOII_ERROR_INVALID, "block: it cannot go with a window");
  /* Damage must not keep anyone from being forgotten. It is reported afterwards. */
  if (!survey_site (call, request, erasure.window, response, &failure)
      && !scoii_error_is (failure, SCOII_ERROR_DAMAGED))
    return scoii_pass_on (error, &failure);

  ScoiiSite *site = scoii_request_find_site (call, request->site, error);
  if (!site || !scoii_site_erase (site, &erasure, scoii_call_get_cancel (call), error))
    return FALSE;
  g_prefix_error (&failure, "the erasure is in force, but what it took cannot be counted: ");
  if (!failure && protobuf_c_message_get_packed_size (&response->base) > SCOII_MAX_REPLY_BYTES)
    return scoii_fail (
        error, SCOII_ERROR_EXHAUSTED,
        "the erasure is in force, but the %zu ids that the site did not hold do not fit in a reply",
        response->n_unknown);
  return !failure || scoii_pass_on (error, &failure);
}

const ScoiiHandler scoii_handler_erase = { .answer = erase };
