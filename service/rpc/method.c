#include "rpc/method.h"

static gboolean
is_text (const char *text, const char *begin, const char *end)
{
  return strlen (text) == (gsize)(end - begin) && memcmp (text, begin, (gsize)(end - begin)) == 0;
}

const ScoiiMethod *
scoii_method_find (const ScoiiMethod *methods, const char *path, gsize size)
{
  const char *slash = size > 1 && *path == '/' ? memchr (path + 1, '/', size - 1) : NULL;

  for (const ScoiiMethod *method = methods; slash && method->name; method++)
    if (is_text (method->name, slash + 1, path + size)
        && is_text (method->service, path + 1, slash))
      return method;
  return NULL;
}
