#include "commands/command.h"
#include "text/append.h"

#define OBJECTS_TO_NAME 20

static gboolean wait_for_store;
static gboolean block;

/* A slip in an id must not pass for an erasure. A token that may not ask learns nothing. */
static void
warn_if_unknown (const ScoiiContext *context, char *object)
{
  Scoii__V1__TrajectoryQueryRequest request = SCOII__V1__TRAJECTORY_QUERY_REQUEST__INIT;

  request.site = context->site->name;
  request.object = object;
  request.fixes = TRUE;
  request.page_size = 1;

  scoii_autoreply Scoii__V1__TrajectoryQueryResponse *reply
      = scoii_client_call (context->client, "TrajectoryQuery", &request, NULL);

  if (reply && reply->next_page_token.len == 0 && (!reply->fixes || reply->fixes->n_x == 0))
    scoii_warn ("the site has no fix of \"%s\"", object);
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__EraseRequest request = SCOII__V1__ERASE_REQUEST__INIT;
  gsize n = (gsize)context->n_arguments - 1;

  if (!scoii_context_load_site (context, error))
    return FALSE;
  request.site = context->site->name;
  request.objects = context->arguments + 1;
  request.n_objects = n;
  request.wait = wait_for_store;
  request.block = block;
  for (gsize i = 0; i < n; i++)
    warn_if_unknown (context, request.objects[i]);

  g_autofree char *names = scoii_join (request.objects, MIN (n, OBJECTS_TO_NAME), ", ");

  if (!scoii_confirm (
          error, "This removes for good every fix and label of %zu object%s from \"%s\"%s: %s%s", n,
          scoii_plural (n), request.site, block ? ", and drops future fixes" : "", names,
          n > OBJECTS_TO_NAME ? ", ..." : ""))
    return FALSE;

  scoii_autoreply Scoii__V1__EraseResponse *reply
      = scoii_client_call (context->client, "Erase", &request, error);

  if (!reply)
    return FALSE;
  scoii_say ("Erased %zu object%s from every answer%s.", n, scoii_plural (n),
             wait_for_store ? " and from the store" : "; the stored rows follow in the background");
  return TRUE;
}

static const GOptionEntry options[] = {
  { "wait", 0, 0, G_OPTION_ARG_NONE, &wait_for_store,
    "Also wait until the objects are out of the stored rows", NULL },
  { "block", 0, 0, G_OPTION_ARG_NONE, &block, "Also drop their future fixes", NULL },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_erase = {
  .name = "erase",
  .usage = "SITE OBJECT...",
  .summary = "Forget objects",
  .description
  = "Removes the objects' fixes and labels. When the command returns they are out of "
    "every answer, on every server. Backups made before still hold them. On a site with "
    "pseudonyms, give the original ids.",
  .examples = "scoii erase mall 3c:22:fb:10:aa:07\n"
              "scoii erase mall badge-17 badge-18 --wait --block --yes",
  .options = options,
  .takes = SCOII_TAKES_YES | SCOII_ANY_ZONE,
  .run = run,
};
