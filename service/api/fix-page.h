/* fix-page.h: a page of fixes as columns. */
#pragma once

#include "api/answer.h"

typedef struct ScoiiFixPage ScoiiFixPage;

/* Sets *@message, which then grows with each fix. @max_fixes is a request's page_size. */
ScoiiFixPage *scoii_fix_page_new (ScoiiAnswer *answer, guint32 max_fixes,
                                  Scoii__V1__FixColumns **message);

/* A ScoiiListFixesFunc, whose user data is the page. */
gsize scoii_fix_page_add (const char *object, const ScoiiFix *fixes, gsize n_fixes,
                          gpointer user_data);
