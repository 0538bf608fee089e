#include "commands/answer.h"
#include "text/append.h"

#define OBJECTS_TO_NAME 20

static gboolean wait_for_store;
static gboolean block;

/* Returns: (transfer full): the first few of the @n @ids, for a sentence. */
static char *
list_ids (char *const *ids, gsize n)
{
  g_autofree char *some = scoii_join (ids, MIN (n, OBJECTS_TO_NAME), "\", \"");

  return g_strdup_printf ("\"%s\"%s", some, n > OBJECTS_TO_NAME ? ", ..." : "");
}

/* Returns: (transfer full): how many fixes the window holds, for a sentence. It is empty for a
 * token that may not ask. */
static char *
count_window (const ScoiiContext *context)
{
  Scoii__V1__WithinQueryRequest request = SCOII__V1__WITHIN_QUERY_REQUEST__INIT;

  scoii_context_fill (context, &request);

  scoii_autoreply Scoii__V1__WithinQueryResponse *reply
      = scoii_client_call (context->client, "WithinQuery", &request, NULL);

  return !reply || reply->suppressed
             ? g_strdup ("")
             : g_strdup_printf (": %" PRIu64 " fix%s", reply->fixes, reply->fixes == 1 ? "" : "es");
}

static gboolean
confirm (const ScoiiContext *context, const Scoii__V1__EraseRequest *request, GError **error)
{
  gsize n = request->n_objects;
  g_autofree char *ids = list_ids (request->objects, n);

  if (!request->window)
    return scoii_confirm (
        error, "This removes for good every fix and label of %zu object%s from \"%s\"%s: %s", n,
        scoii_plural (n), request->site, block ? ", and drops future fixes" : "", ids);

  g_autofree char *window = scoii_describe_window (context, request->window);
  g_autofree char *count = n > 0 || scoii_shared.yes ? g_strdup ("") : count_window (context);

  return scoii_confirm (error, "This removes for good the fixes of %s in \"%s\" from %s%s.",
                        n > 0 ? ids : "every object", request->site, window, count);
}

/* Says what was done. Returns: FALSE if an id is still stored in another spelling. */
static gboolean
report (const Scoii__V1__EraseRequest *request, const Scoii__V1__EraseResponse *reply,
        GError **error)
{
  g_autoptr (GPtrArray) spellings = g_ptr_array_new ();

  for (gsize i = 0; i < reply->n_unknown; i++)
    {
      const Scoii__V1__UnknownObject *unknown = reply->unknown[i];

      scoii_warn ("the site held nothing of \"%s\"%s", unknown->object,
                  request->window ? " in this window" : "");
      for (gsize k = 0; k < unknown->n_spellings; k++)
        g_ptr_array_add (spellings, unknown->spellings[k]);
    }
  for (gsize i = 0; i < reply->n_other_spellings; i++)
    g_ptr_array_add (spellings, reply->other_spellings[i]);

  if (reply->objects == 0)
    scoii_say ("Found no object to erase.");
  else
    scoii_say ("Erased %s%" PRIu64 " object%s from every answer%s.",
               request->window ? "this window's fixes of " : "", reply->objects,
               scoii_plural (reply->objects),
               wait_for_store ? ", and deleted the stored rows"
                              : "; the stored rows follow in the background");
  if (block)
    scoii_say ("Future fixes with exactly the id%s given will be dropped.",
               scoii_plural (request->n_objects));

  g_autofree char *ids = list_ids ((char **)spellings->pdata, spellings->len);

  return spellings->len == 0
         || scoii_refuse (error,
                          "the site still holds %s, which may be the same in another spelling. "
                          "To erase that, give it exactly so",
                          ids);
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__EraseRequest request = SCOII__V1__ERASE_REQUEST__INIT;
  gboolean bounded = scoii_shared.from || scoii_shared.to;

  if (!bounded && context->n_arguments == 1)
    return scoii_refuse (error, "name the objects to erase, or a window with --from and --to");
  if (bounded && block)
    return scoii_refuse (error, "--block is for whole objects, and cannot go with --from or --to");
  if (!scoii_context_load_site (context, error))
    return FALSE;
  /* Version 0.1 knows no delay. It would also ignore the window, and erase whole objects. */
  if (bounded && !context->site->config->settings->delay)
    return scoii_refuse (error, "the server is too old to erase a window; upgrade it");
  request.site = context->site->name;
  request.objects = context->arguments + 1;
  request.n_objects = (gsize)context->n_arguments - 1;
  request.window = bounded ? context->window : NULL;
  request.wait = wait_for_store;
  request.block = block;
  if (!confirm (context, &request, error))
    return FALSE;

  scoii_autoreply Scoii__V1__EraseResponse *reply
      = scoii_client_call (context->client, "Erase", &request, error);

  return reply && report (&request, reply, error);
}

static const GOptionEntry options[] = {
  { "wait", 0, 0, G_OPTION_ARG_NONE, &wait_for_store,
    "Also wait until what is erased is out of the stored rows", NULL },
  { "block", 0, 0, G_OPTION_ARG_NONE, &block, "Also drop their future fixes", NULL },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_erase = {
  .name = "erase",
  .usage = "SITE [OBJECT...]",
  .summary = "Forget objects, or the fixes of a span of time",
  .description
  = "Removes the objects' fixes and labels. When the command returns they are out of "
    "every answer, on every server. Backups made before still hold them, and HBase keeps deleted "
    "rows on disk until its next major compaction. On a site with "
    "pseudonyms, give the original ids.\n\n"
    "With --from or --to it removes only the fixes stored so far in that window, of the objects "
    "named or else of all, and leaves the labels. Fixes that are sent afterwards count, so a wrong "
    "file can be erased and the right one loaded.\n\n"
    "If the site holds an id in another letter case, or a MAC address written another way, the "
    "command names it, leaves it, and exits with 1.",
  .examples = "scoii erase mall 3c:22:fb:10:aa:07\n"
              "scoii erase mall badge-17 badge-18 --wait --block --yes\n"
              "scoii erase mall --from 2025-03-01 --to 2025-03-02",
  .options = options,
  .takes = SCOII_TAKES_WINDOW | SCOII_TAKES_YES | SCOII_ANY_ZONE,
  .run = run,
};
