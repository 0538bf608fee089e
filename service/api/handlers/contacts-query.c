#include "api/answer.h"
#include "api/handlers/handlers.h"
#include "query/questions/contacts.h"

static gboolean
add_contact (const ScoiiContact *contact, gpointer user_data)
{
  ScoiiAnswer *answer = user_data;
  Scoii__V1__Contact message = SCOII__V1__CONTACT__INIT;

  message.object = (char *)contact->object;
  message.overlap_s = scoii_seconds (contact->overlap);
  message.n_cells = contact->n_places;
  message.cells = scoii_arena_array (answer->arena, Scoii__V1__SharedCell *, contact->n_places);
  for (gsize i = 0; i < contact->n_places; i++)
    {
      ScoiiCell cell = scoii_query_describe (answer->query, contact->places[i].place);

      message.cells[i] = scoii_arena_new (answer->arena, shared_cell);
      message.cells[i]->cell = (char *)cell.id;
      message.cells[i]->name = (char *)cell.name;
      message.cells[i]->overlap_s = scoii_seconds (contact->places[i].overlap);
    }
  return scoii_page_add (answer->page, &message);
}

static gboolean
answer_contacts (ScoiiCall *call, gconstpointer message, gpointer response, GError **error)
{
  const Scoii__V1__ContactsQueryRequest *request = message;
  ScoiiAnswer *answer = scoii_answer_begin (call, request, error);
  const char *object = answer ? scoii_answer_set_subject (answer, request->object, error) : NULL;

  if (!object)
    return FALSE;
  answer->page = scoii_page_new (answer->arena, response, "contacts", request->page_size);
  return scoii_query_contacts (answer->query, object, add_contact, answer, error)
         && scoii_answer_finish (answer, response);
}

const ScoiiHandler scoii_handler_contacts_query = { .answer = answer_contacts };
