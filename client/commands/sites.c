#include "commands/sites.h"

#include "commands/ahead.h"
#include "commands/answer.h"
#include "lib/message-private.h"

typedef struct
{
  GStrv patterns;
  gboolean *matched; /* by pattern */
  GPtrArray *sites;
} Matching;

static gpointer
copy_site (const Scoii__V1__Site *site)
{
  const grpc_slice bytes = scoii_message_pack (site);
  gpointer copy = scoii_message_unpack (site->base.descriptor, bytes);

  grpc_slice_unref (bytes);
  return copy;
}

static void
free_site (gpointer site)
{
  scoii_reply_clear (&site);
}

static gboolean
match_page (gconstpointer page, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Scoii__V1__ListSitesResponse *reply = page;
  Matching *matching = data;

  for (gsize i = 0; i < reply->n_sites; i++)
    {
      gboolean wanted = FALSE;

      for (gsize k = 0; matching->patterns[k]; k++)
        if (g_pattern_match_simple (g_strstrip (matching->patterns[k]), reply->sites[i]->name))
          wanted = matching->matched[k] = TRUE;
      if (wanted)
        g_ptr_array_add (matching->sites, copy_site (reply->sites[i]));
    }
  return TRUE;
}

/* Returns: (transfer full): the sites, in order, that the first argument matches. */
static GPtrArray *
find_sites (const ScoiiContext *context, GError **error)
{
  Scoii__V1__ListSitesRequest request = SCOII__V1__LIST_SITES_REQUEST__INIT;
  g_auto (GStrv) patterns = g_strsplit (context->arguments[0], ",", -1);
  g_autofree gboolean *matched = g_new0 (gboolean, g_strv_length (patterns));
  g_autoptr (GPtrArray) sites = g_ptr_array_new_with_free_func (free_site);

  if (!scoii_client_each_page (context->client, "ListSites", &request, match_page,
                               &(Matching){ patterns, matched, sites }, error))
    return NULL;
  for (gsize k = 0; patterns[k]; k++)
    if (!matched[k])
      {
        g_set_error (error, SCOII_RPC_ERROR, GRPC_STATUS_NOT_FOUND,
                     "no site matches \"%s\". `scoii status` lists the sites.", patterns[k]);
        return NULL;
      }
  return g_steal_pointer (&sites);
}

/* A chain's sites differ, so one that lacks a cell, a floor or a layer of the question is left out.
 * Returns: how many answered, which is 0 after a failure. */
static guint
run_each (const ScoiiCommand *command, ScoiiContext *context, const GPtrArray *sites,
          GError **error)
{
  g_autoptr (ScoiiAhead) ahead = context->ahead = scoii_ahead_new (sites);
  guint n_answered = 0;

  for (guint i = 0; i < sites->len && !(*context->shared && scoii_table_is_full (*context->shared));
       i++)
    {
      const guint64 n_rows = *context->shared ? scoii_table_get_n_rows (*context->shared) : 0;
      g_autoptr (GError) failure = NULL;

      context->site = sites->pdata[i];
      context->arguments[0] = context->site->name;
      if (command->run (context, &failure))
        n_answered++;
      else if (g_error_matches (failure, SCOII_RPC_ERROR, GRPC_STATUS_NOT_FOUND)
               && (!*context->shared || scoii_table_get_n_rows (*context->shared) == n_rows)
               && (n_answered || i + 1 < sites->len))
        scoii_warn ("%s is left out: %s", context->arguments[0], failure->message);
      else
        {
          if (failure && failure->domain == SCOII_RPC_ERROR)
            g_prefix_error (&failure, "%s: ", context->arguments[0]);
          if (failure)
            g_propagate_error (error, g_steal_pointer (&failure));
          return 0;
        }
    }
  return n_answered;
}

gboolean
scoii_run_on_sites (const ScoiiCommand *command, ScoiiContext *context, GError **error)
{
  if (!(command->takes & SCOII_TAKES_SITES) || !strpbrk (context->arguments[0], "*?,"))
    return command->run (context, error);

  char *pattern = context->arguments[0];
  g_autoptr (GPtrArray) sites = find_sites (context, error);
  g_autoptr (ScoiiTable) table = NULL;

  context->shared = &table;
  const guint n_answered = sites ? run_each (command, context, sites, error) : 0;
  context->shared = NULL;
  context->ahead = NULL;
  context->site = NULL;
  context->arguments[0] = pattern;
  if (!n_answered || (table && !scoii_table_finish (table, error)))
    return FALSE;

  g_autofree char *about
      = g_strdup_printf ("%u site%s, each in its own zone and by its own stop rule", n_answered,
                         scoii_plural (n_answered));
  if (table)
    scoii_answer_say_rows (context, table, about);
  return TRUE;
}
