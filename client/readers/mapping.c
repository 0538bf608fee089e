#include "readers/mapping.h"

#include <string.h>

#include "readers/input.h"

static gboolean
parse_pair (char *pair, const char *const *roles, char **names, GError **error)
{
  char *equals = strchr (pair, '=');
  g_autofree char *role = equals ? g_strstrip (g_strndup (pair, (gsize)(equals - pair))) : NULL;

  for (gsize i = 0; role && roles[i]; i++)
    if (g_ascii_strcasecmp (role, roles[i]) == 0)
      {
        g_free (names[i]);
        names[i] = g_strstrip (g_strdup (equals + 1));
        return TRUE;
      }

  g_autofree char *known = g_strjoinv (", ", (char **)roles);

  return scoii_refuse (error, "--map: \"%s\" is not ROLE=NAME, where ROLE is one of %s", pair,
                       known);
}

gboolean
scoii_mapping_parse (char *const *pairs, const char *const *roles, char **names, GError **error)
{
  for (; pairs && *pairs; pairs++)
    {
      g_auto (GStrv) each = g_regex_split_simple (",(?=\\s*\\w+\\s*=)", *pairs, 0, 0);

      for (gsize i = 0; each[i]; i++)
        if (!parse_pair (each[i], roles, names, error))
          return FALSE;
    }
  return TRUE;
}
