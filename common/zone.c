#include "zone.h"

#include <sys/mman.h>
#include <unistd.h>

/* A zone's file ends with the rule for all later years. Ireland's has a "summer" offset of 0, in
 * winter, which GLib 2.74 reads as none given, and so makes +2. The second rule means the same. */
#define IRISH_RULE "\nIST-1GMT0,M10.5.0,M3.5.0/1\n"
#define PLAIN_IRISH_RULE "\nGMT0IST,M3.5.0/1,M10.5.0\n"

static GString *
read_zone_file (const char *name)
{
  const char *folder = g_getenv ("TZDIR");
  g_autofree char *path = g_build_filename (folder ? folder : "/usr/share/zoneinfo", name, NULL);
  g_autofree char *bytes = NULL;
  gsize size;

  return g_file_get_contents (path, &bytes, &size, NULL) ? g_string_new_len (bytes, (gssize)size)
                                                         : NULL;
}

/* GLib loads only files, and knows each by its path. So this one is made once, and stays open. */
static gpointer
load_from_memory (gpointer data)
{
  const GString *file = data;
  int fd = memfd_create ("zone", MFD_CLOEXEC);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);

  return write (fd, file->str, file->len) == (gssize)file->len ? g_time_zone_new_identifier (path)
                                                               : NULL;
}

static GTimeZone *
load (const char *name)
{
  static GOnce irish = G_ONCE_INIT;
  g_autoptr (GString) file = read_zone_file (name);

  if (!file)
    return NULL;
  gsize rule = file->len - MIN (file->len, strlen (IRISH_RULE));
  if (!g_str_equal (file->str + rule, IRISH_RULE))
    return g_time_zone_new_identifier (name);

  g_string_append (g_string_truncate (file, rule), PLAIN_IRISH_RULE);
  GTimeZone *zone = g_once (&irish, load_from_memory, file);
  return zone ? g_time_zone_ref (zone) : NULL;
}

/* Debian 13 and Ubuntu 24.04 lack the files of old names, but still list each in tzdata.zi, in a
 * line "L NEW OLD". */
static GTimeZone *
load_renamed (const char *name)
{
  g_autoptr (GString) list = read_zone_file ("tzdata.zi");
  g_autofree char *pattern = g_strdup_printf ("^L (\\S+) \\Q%s\\E$", name);
  g_autoptr (GRegex) link = g_regex_new (pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *new_name
      = list && g_regex_match (link, list->str, 0, &match) ? g_match_info_fetch (match, 1) : NULL;

  return new_name ? load (new_name) : NULL;
}

GTimeZone *
scoii_zone_find (const char *name)
{
  if (g_str_equal (name, "UTC"))
    return g_time_zone_new_utc ();
  /* GLib also takes paths, offsets, POSIX rules and "localtime". None of those is a zone's name. */
  if (!g_regex_match_simple ("^[A-Z][A-Za-z0-9/_+-]{0,255}\\z", name, G_REGEX_RAW, 0))
    return NULL;

  GTimeZone *zone = load (name);
  return zone ? zone : load_renamed (name);
}
