#include "convert/workbook.h"

#include <cpl_conv.h>

#define COPY "/vsimem/copy.xlsx"
#define MAX_PART_BYTES (64 << 20)
#define FULL_ID "9999"
#define FULL_FORMAT "<numFmt numFmtId=\"" FULL_ID "\" formatCode=\"yyyy-mm-dd hh:mm:ss.000\"/>"
/* The formats of dates and times that a workbook need not define. */
#define BUILT_IN "1[4-9]|2[0-27-9]|3[0-6]|4[5-7]|5[0-8]"

static char *
read_part (const char *zip, const char *part)
{
  GByte *text = NULL;

  if (!VSIIngestFile (NULL, g_build_filename (zip, part, NULL), &text, NULL, MAX_PART_BYTES))
    return "";
  return (char *)text;
}

static char *
replace (const char *text, const char *pattern, const char *replacement)
{
  return g_regex_replace (g_regex_new (pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL), text, -1, 0,
                          replacement, 0, NULL);
}

static char *
rewrite_styles (const char *styles)
{
  GRegex *defined = g_regex_new ("<(?:\\w+:)?numFmt\\s(?=[^>]*numFmtId=\"(\\d{1,4})\")"
                                 "[^>]*formatCode=\"([^\"]*)\"",
                                 G_REGEX_RAW, 0, NULL);
  GString *ids = g_string_new ("numFmtId=\"(?:" BUILT_IN);
  GMatchInfo *match;

  for (g_regex_match (defined, styles, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      /* Letters mean nothing in quotes or brackets, or after the marks that make them literal. */
      char *code = replace (g_match_info_fetch (match, 2),
                            "&quot;.*?&quot;|\\[[^\\]]*\\]|&\\w+;|[\\\\_*].", "");

      if (strpbrk (code, "yYdDhHsS"))
        g_string_append_printf (ids, "|%s", g_match_info_fetch (match, 1));
    }
  styles = replace (styles, "<(\\w+:)?numFmt\\s[^>]*(/>|>\\s*</[^>]*>)", "");
  styles = replace (styles, g_string_append (ids, ")\"")->str, "numFmtId=\"" FULL_ID "\"");
  return replace (styles, "<(\\w+:)?styleSheet[^>]*>", "\\0<numFmts>" FULL_FORMAT "</numFmts>");
}

char *
scoii_workbook_show_times (const char *path)
{
  char *zip = g_strconcat ("/vsizip/", path, NULL);
  char *styles = rewrite_styles (read_part (zip, "xl/styles.xml"));

  if (g_regex_match_simple ("date1904=\"(1|true)\"", read_part (zip, "xl/workbook.xml"),
                            G_REGEX_RAW, 0))
    scoii_convert_fail ("the workbook counts days from 1904, which GDAL would read four years "
                        "early; save it as CSV");
  VSIFCloseL (VSIFileFromMemBuffer ("/vsimem/styles", (GByte *)styles, strlen (styles), FALSE));

  VSILFILE *copy = VSIFOpenL ("/vsizip/" COPY, "wb");

  for (char **part = VSIReadDirRecursive (zip); part && *part; part++)
    if ((g_str_has_suffix (*part, ".xml") || g_str_has_suffix (*part, ".rels"))
        && CPLCopyFile (g_build_filename ("/vsizip/" COPY, *part, NULL),
                        g_str_equal (*part, "xl/styles.xml") ? "/vsimem/styles"
                                                             : g_build_filename (zip, *part, NULL))
               != 0)
      scoii_convert_fail ("the workbook is damaged in %s", *part);
  VSIFCloseL (copy);
  return COPY;
}

char *
scoii_workbook_dup_cell (const char *text)
{
  const gsize date = sizeof "1899/12/30" - 1;

  if (g_str_has_prefix (text, "1899/12/30 "))
    return g_strdup (text + date + 1);
  if (strlen (text) > date && text[4] == '/' && text[7] == '/'
      && (g_str_equal (text + date, " 00:00:00") || g_str_equal (text + date, " 00:00:00.000")))
    return g_strndup (text, date);
  return g_strdup (text);
}
