/* scoii: finds the command, reads its options, runs it, and explains a failure. */
#include <grpc/support/log.h>
#include <locale.h>

#include "commands/help.h"
#include "commands/options.h"
#include "spelling.h"

#define EXIT_USAGE 2

static const ScoiiCommand *
find_command (const char *name)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  for (const ScoiiCommand *const *command = scoii_commands; *command; command++)
    {
      if (g_str_equal ((*command)->name, name))
        return *command;
      g_ptr_array_add (names, (gpointer)(*command)->name);
    }

  const char *meant = scoii_nearest_word (name, (const char *const *)names->pdata);

  if (meant)
    scoii_say ("scoii: there is no command \"%s\". Did you mean \"%s\"?", name, meant);
  else
    scoii_say ("scoii: there is no command \"%s\". `scoii --help` lists them.", name);
  return NULL;
}

/* Options may come before the command. Returns: its place in @argv, or @argc. */
static int
skip_options (int argc, char **argv)
{
  static const char *const flags[] = { "--tls", "--help", "-h", "--version", NULL };
  int at = 1;

  while (at < argc && argv[at][0] == '-')
    at += g_strv_contains (flags, argv[at]) || strchr (argv[at], '=') ? 1 : 2;
  return MIN (at, argc);
}

static const char *
hint_for (const GError *error, const ScoiiContext *context)
{
  if (error->domain != SCOII_RPC_ERROR)
    return NULL;
  switch (error->code)
    {
    case GRPC_STATUS_UNAVAILABLE:
      if (!strstr (error->message, "cannot reach"))
        return NULL;
      return strstr (error->message, "refused")
                 ? "Is scoiid running? --server or SCOII_SERVER says where it listens."
                 : "Check the address, and that --tls or --tls-ca matches how scoiid was started.";
    case GRPC_STATUS_UNAUTHENTICATED:
      return "Give a valid token with --token-file or SCOII_TOKEN.";
    case GRPC_STATUS_DEADLINE_EXCEEDED:
      return context->timeout ? "The server did not answer within --timeout." : NULL;
    case GRPC_STATUS_NOT_FOUND:
      return context->site && context->n_cells > 0 ? "`scoii cells SITE` lists the cells." : NULL;
    case GRPC_STATUS_UNIMPLEMENTED:
      return "The server is not scoiid, or is older than this client.";
    default:
      return NULL;
    }
}

static int
run (const ScoiiCommand *command, char ***words)
{
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) arguments = scoii_command_parse (command, words, &error);
  ScoiiContext context;

  if (!arguments)
    {
      scoii_say ("scoii: %s\nUsage: scoii %s %s [OPTION...]; `scoii help %s` says more.",
                 error->message, command->name, command->usage, command->name);
      return EXIT_USAGE;
    }
  if (scoii_shared.help)
    {
      scoii_print_help (command);
      return EXIT_SUCCESS;
    }

  gboolean done = scoii_context_init (&context, command, arguments, &error)
                  && command->run (&context, &error) && scoii_context_finish (&error);

  scoii_show_progress (NULL);
  if (error)
    {
      const char *hint = hint_for (error, &context);

      scoii_say ("scoii: %s%s%s", error->message, hint ? "\n" : "", hint ? hint : "");
    }
  scoii_context_clear (&context);
  return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void
drop_log (G_GNUC_UNUSED gpr_log_func_args *entry)
{
}

int
main (int argc, char **argv)
{
  /* Names are UTF-8 whatever the locale says, as under cron or in a container. */
  (void)setlocale (LC_CTYPE, "C.UTF-8");
  /* gRPC logs each failure that the call then reports. */
  if (!g_getenv ("GRPC_VERBOSITY"))
    gpr_set_log_function (drop_log);

  if (argc == 2 && g_str_equal (argv[1], "--version"))
    return puts ("scoii " SCOII_VERSION) < 0;

  int at = skip_options (argc, argv);

  scoii_shared.help = at < argc && g_str_equal (argv[at], "help");
  if (at + scoii_shared.help == argc)
    {
      gboolean asked = scoii_shared.help || g_strv_contains ((const char **)argv, "--help")
                       || g_strv_contains ((const char **)argv, "-h");

      if (asked)
        scoii_print_help (NULL);
      else
        scoii_say ("Usage: scoii COMMAND [ARGUMENT...] [OPTION...]; `scoii --help` lists the "
                   "commands.");
      return asked ? EXIT_SUCCESS : EXIT_USAGE;
    }

  const ScoiiCommand *command = find_command (argv[at + scoii_shared.help]);

  if (!command)
    return EXIT_USAGE;

  g_auto (GStrv) words = g_new0 (char *, (gsize)argc);

  for (int i = 0, n = 0; i < argc; i++)
    if (i != at)
      words[n++] = g_strdup (argv[i]);
  return run (command, &words);
}
