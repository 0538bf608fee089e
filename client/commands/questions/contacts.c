#include "commands/answer.h"

static gboolean by_cell;

static void
add_each_cell (ScoiiTable *table, const Scoii__V1__Contact *contact)
{
  for (gsize i = 0; i < contact->n_cells; i++)
    {
      scoii_table_text (table, contact->object);
      scoii_table_rounded (table, contact->cells[i]->overlap_s, 3);
      scoii_table_text (table, contact->cells[i]->cell);
      scoii_table_text (table, contact->cells[i]->name);
    }
}

static void
add_contact (ScoiiTable *table, const Scoii__V1__Contact *contact)
{
  g_autofree char **ids = g_new (char *, contact->n_cells);
  g_autofree char **names = g_new (char *, contact->n_cells);

  for (gsize i = 0; i < contact->n_cells; i++)
    {
      ids[i] = contact->cells[i]->cell;
      names[i] = contact->cells[i]->name;
    }
  scoii_table_text (table, contact->object);
  scoii_table_rounded (table, contact->overlap_s, 3);
  scoii_table_list (table, ids, contact->n_cells);
  scoii_table_list (table, names, contact->n_cells);
}

static void
add_page (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__ContactsQueryResponse *reply = page;

  for (gsize i = 0; i < reply->n_contacts; i++)
    (by_cell ? add_each_cell : add_contact) (answer->table, reply->contacts[i]);
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__ContactsQueryRequest request = SCOII__V1__CONTACTS_QUERY_REQUEST__INIT;
  const char *columns = by_cell ? "object overlap_s cell name" : "object overlap_s cells names";

  request.object = context->arguments[1];
  return scoii_context_load_site (context, error)
         && scoii_answer (context, "ContactsQuery", &request,
                          scoii_context_table (context, columns), add_page, error);
}

static const GOptionEntry options[] = {
  { "by-cell", 0, 0, G_OPTION_ARG_NONE, &by_cell, "Give a row for each cell that was shared",
    NULL },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_contacts = {
  .name = "contacts",
  .usage = "SITE OBJECT",
  .summary = "List who shared a cell with an object",
  .description
  = "Lists each other object whose stops, however short, overlap this one's in the same "
    "cell, with their time together inside the window. That is co-presence, not "
    "distance: two people at either end of a hall are contacts.",
  .examples = "scoii contacts hospital badge-17 --from 2025-03-01 --to 2025-03-04\n"
              "scoii contacts hospital badge-17 --by-cell --format csv",
  .options = options,
  .takes = SCOII_TAKES_QUERY,
  .run = run,
};
