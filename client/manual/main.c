/* Writes the manual pages and the shell's table of options, from the commands' own descriptions.
 *
 *   scoii-manual FOLDER COMPLETION_SCRIPT */
#include "commands/help.h"
#include "commands/options.h"

/* Writes @text as a line of roff. */
static void
append_line (GString *page, const char *text)
{
  if (*text == '.')
    g_string_append (page, "\\&");
  for (; *text; text++)
    {
      const char *spelt = *text == '\\'   ? "\\e"
                          : *text == '-'  ? "\\-"
                          : *text == '\'' ? "\\(aq"
                          : *text == '`'  ? "\\(ga"
                                          : NULL;

      if (spelt)
        g_string_append (page, spelt);
      else
        g_string_append_c (page, *text);
    }
  g_string_append_c (page, '\n');
}

/* Writes the parts of @text, with the roff @between each. */
static void
append_parts (GString *page, const char *text, const char *separator, const char *between)
{
  g_autofree char *trimmed = g_strchomp (g_strdup (text));
  g_auto (GStrv) parts = g_strsplit (trimmed, separator, -1);

  for (char **part = parts; *part; part++)
    append_line (g_string_append (page, part == parts ? "" : between), *part);
}

static void
append_options (GString *page, const GOptionEntry *entry)
{
  for (; entry->long_name; entry++)
    {
      g_autofree char *synopsis = scoii_option_synopsis (entry);

      append_line (g_string_append (page, ".TP\n.B "), synopsis);
      append_line (page, entry->description);
    }
}

static gboolean
save (const char *folder, const char *name, const GString *text, GError **error)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return g_file_set_contents_full (path, text->str, (gssize)text->len, 0, 0644, error);
}

static gboolean
write_page (const char *folder, const ScoiiCommand *command, GError **error)
{
  gboolean overview = command == &scoii_program;
  g_autofree char *name = g_strjoin ("-", "scoii", overview ? NULL : command->name, NULL);
  g_autofree char *title = g_ascii_strup (name, -1);
  g_autofree char *file = g_strconcat (name, ".1", NULL);
  g_autoptr (GString) page = g_string_new (NULL);

  g_string_append_printf (page, ".TH %s 1 \"\" \"scoii " SCOII_VERSION "\"\n.SH NAME\n%s \\- ",
                          title, name);
  append_line (page, command->summary);
  g_string_append_printf (page, ".SH SYNOPSIS\n.B scoii %s\n%s [OPTION...]\n.SH DESCRIPTION\n",
                          command->name, command->usage);
  append_parts (page, command->description, "\n\n", ".PP\n");
  if (overview)
    {
      g_string_append (page, ".SH COMMANDS\n");
      for (const ScoiiCommand *const *each = scoii_commands; *each; each++)
        {
          g_string_append_printf (page, ".TP\n.BR scoii\\-%s (1)\n", (*each)->name);
          append_line (page, (*each)->summary);
        }
    }
  g_string_append (page, ".SH OPTIONS\n");
  if (!overview)
    {
      g_autoptr (GArray) entries = scoii_command_options (command);

      append_options (page, (GOptionEntry *)entries->data);
    }
  append_options (page, scoii_general_options);
  append_parts (g_string_append (page, ".SH EXAMPLES\n.nf\n"), command->examples, "\n", "");
  g_string_append_printf (page, ".fi\n.SH SEE ALSO\n%s.BR scoiid (8)\n",
                          overview ? "" : ".BR scoii (1),\n");
  return save (folder, file, page, error);
}

/* Each option is a word: its name, and then = and its value's description if it takes one. */
static void
append_words (GString *script, const GOptionEntry *entry)
{
  for (; entry->long_name; entry++)
    {
      const char *value = entry->arg == G_OPTION_ARG_FILENAME ? "FILE" : entry->arg_description;
      const char *equals = value ? "=" : "";

      g_string_append_printf (script, " '--%s%s%s'", entry->long_name, equals, value ? value : "");
      if (entry->short_name)
        g_string_append_printf (script, " '-%c%s%s'", entry->short_name, equals,
                                value ? value : "");
    }
}

static gboolean
write_completion (const char *folder, const char *source, GError **error)
{
  g_autofree char *logic = NULL;

  if (!g_file_get_contents (source, &logic, NULL, error))
    return FALSE;

  g_autoptr (GString) script = g_string_new (logic);

  g_string_append (script, "\n_scoii_describe() {\n  commands=(");
  for (const ScoiiCommand *const *each = scoii_commands; *each; each++)
    g_string_append_printf (script, "%s ", (*each)->name);
  append_words (g_string_append (script, "help)\n  options=("), scoii_general_options);
  g_string_append (script, ")\n  case $1 in\n");
  for (const ScoiiCommand *const *each = scoii_commands; *each; each++)
    {
      g_autoptr (GArray) entries = scoii_command_options (*each);

      g_string_append_printf (script, "    %s) usage='%s' options+=(", (*each)->name,
                              (*each)->usage);
      append_words (script, (GOptionEntry *)entries->data);
      g_string_append (script, ") ;;\n");
    }
  return save (folder, "scoii", g_string_append (script, "  esac\n}\n"), error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  g_assert (argc == 3);
  if (write_completion (argv[1], argv[2], &error) && write_page (argv[1], &scoii_program, &error))
    for (const ScoiiCommand *const *each = scoii_commands; *each && !error; each++)
      write_page (argv[1], *each, &error);
  if (error)
    scoii_say ("%s", error->message);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
