#include "text/append.h"

#define DAY_SECONDS 86400
#define JULIAN_DAY_OF_1970 719163

/* GString's own appends cost more than formatting a number does. These two write in place. */
static inline char *
reserve (GString *out, gsize size)
{
  gsize length = out->len;

  if (G_UNLIKELY (length + size >= out->allocated_len))
    g_string_truncate (g_string_set_size (out, length + size), length);
  return out->str + length;
}

static inline void
commit (GString *out, char *end)
{
  *end = '\0';
  out->len = (gsize)(end - out->str);
}

void
scoii_append_bytes (GString *out, const char *bytes, gsize length)
{
  commit (out, mempcpy (reserve (out, length), bytes, length));
}

void
scoii_append_fixed (GString *out, gint64 value, int decimals)
{
  char digits[48];
  char *const end = digits + 24;
  char *first = end;
  guint64 rest = value < 0 ? -(guint64)value : (guint64)value;

  for (int i = 0; i < decimals; i++, rest /= 10)
    *--first = (char)('0' + rest % 10);
  if (decimals > 0)
    *--first = '.';
  do
    *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (value < 0)
    *--first = '-';

  /* A copy of a fixed size needs no call. */
  commit (out, (char *)memcpy (reserve (out, 24), first, 24) + (end - first));
}

static gint64
divide_down (gint64 value, gint64 divisor)
{
  return value / divisor - (value % divisor < 0);
}

static gint32
offset_at (ScoiiClock *clock, gint64 second)
{
  if (second >= clock->from && second < clock->to)
    return clock->offset;

  gint64 day = divide_down (second, DAY_SECONDS) * DAY_SECONDS;
  int interval = g_time_zone_find_interval (clock->zone, G_TIME_TYPE_UNIVERSAL, day);

  clock->from = day;
  clock->to = day + DAY_SECONDS;
  if (interval != g_time_zone_find_interval (clock->zone, G_TIME_TYPE_UNIVERSAL, clock->to - 1))
    {
      interval = g_time_zone_find_interval (clock->zone, G_TIME_TYPE_UNIVERSAL, second);
      clock->from = second;
      clock->to = second + 1;
    }
  /* RFC 3339 cannot write the seconds that some offsets had before 1972. */
  clock->offset = g_time_zone_get_offset (clock->zone, interval) / 60 * 60;
  return clock->offset;
}

static inline char *
put_pair (char *at, char before, guint value)
{
  at[0] = before;
  at[1] = (char)('0' + value / 10);
  at[2] = (char)('0' + value % 10);
  return at + 3;
}

/* Writes as far as the milliseconds. Returns: the end. */
static char *
put_local_time (char *at, ScoiiClock *clock, gint64 time, char separator)
{
  gint64 second = divide_down (time, 1000);
  guint millisecond = (guint)(time - second * 1000);
  gint64 local = second + offset_at (clock, second);
  gint64 day = divide_down (local, DAY_SECONDS);
  guint of_day = (guint)(local - day * DAY_SECONDS);

  if (day != clock->day || !clock->date[0])
    {
      GDate date = { 0 };

      g_date_set_julian (&date, (guint32)(day + JULIAN_DAY_OF_1970));
      g_snprintf (clock->date, sizeof clock->date, "%04d-%02d-%02d", g_date_get_year (&date),
                  g_date_get_month (&date), g_date_get_day (&date));
      clock->day = day;
    }
  at = mempcpy (at, clock->date, sizeof clock->date - 1);
  at = put_pair (at, separator, of_day / 3600);
  at = put_pair (at, ':', of_day / 60 % 60);
  at = put_pair (at, ':', of_day % 60);
  at = put_pair (at, '.', millisecond / 10);
  *at++ = (char)('0' + millisecond % 10);
  return at;
}

void
scoii_append_time (GString *out, ScoiiClock *clock, gint64 time)
{
  char *at = put_local_time (reserve (out, 32), clock, time, 'T');
  guint minutes = (guint)ABS (clock->offset) / 60;

  if (minutes == 0)
    *at++ = 'Z';
  else
    at = put_pair (put_pair (at, clock->offset < 0 ? '-' : '+', minutes / 60), ':', minutes % 60);
  commit (out, at);
}

void
scoii_append_local_time (GString *out, ScoiiClock *clock, gint64 time)
{
  char *at = put_local_time (reserve (out, 32), clock, time, ' ');

  commit (out, time % 1000 ? at : at - strlen (".000"));
}

/* Besides the controls, the characters that break a line or turn the rest of it around. */
static gboolean
disturbs_terminal (gunichar c)
{
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e)
         || (c >= 0x2066 && c <= 0x2069);
}

static void
append_escaped (GString *out, const char *text, gboolean json)
{
  for (;;)
    {
      const char *plain = text;

      while (*text >= ' ' && *text < 0x7f && !(json && (*text == '"' || *text == '\\')))
        text++;
      scoii_append_bytes (out, plain, (gsize)(text - plain));
      if (!*text)
        return;

      gunichar c = g_utf8_get_char_validated (text, -1);
      gboolean valid = g_unichar_validate (c);
      const char *next = valid ? g_utf8_next_char (text) : text + 1;

      if (c == '"' || c == '\\')
        g_string_append_c (g_string_append_c (out, '\\'), *text);
      else if (valid && !disturbs_terminal (c))
        scoii_append_bytes (out, text, (gsize)(next - text));
      else if (json || (valid && c >= 0x80))
        g_string_append_printf (out, "\\u%04x", valid ? c : 0xfffd);
      else
        g_string_append_printf (out, "\\x%02x", (guchar)*text);
      text = next;
    }
}

void
scoii_append_printable (GString *out, const char *text)
{
  append_escaped (out, text, FALSE);
}

void
scoii_append_json (GString *out, const char *text)
{
  g_string_append_c (out, '"');
  append_escaped (out, text, TRUE);
  g_string_append_c (out, '"');
}

static gboolean
is_negative_number (const char *text)
{
  static const char digits[] = "0123456789";

  if (text[0] != '-' || !g_ascii_isdigit (text[1]))
    return FALSE;
  text += 1 + strspn (text + 1, digits);
  if (text[0] == '.' && g_ascii_isdigit (text[1]))
    text += 1 + strspn (text + 1, digits);
  return !*text;
}

/* Text that already looks guarded gets another mark, so that taking one off gives it back. */
gboolean
scoii_csv_needs_guard (const char *text)
{
  const char *first = text;

  while (*first == '\'')
    first++;
  return (*first == '=' || *first == '+' || *first == '-' || *first == '@')
         && !is_negative_number (text);
}

void
scoii_append_csv (GString *out, const char *text)
{
  /* Spreadsheets in much of Europe part fields at semicolons, and many readers trim spaces. */
  gsize length = strcspn (text, ",\"\r\n;\t");
  gboolean quoted = text[length] || (length > 0 && (text[0] == ' ' || text[length - 1] == ' '));

  if (quoted)
    g_string_append_c (out, '"');
  if (scoii_csv_needs_guard (text))
    g_string_append_c (out, '\'');
  if (!quoted)
    {
      scoii_append_bytes (out, text, length);
      return;
    }
  for (; *text; text++)
    {
      if (*text == '"')
        g_string_append_c (out, '"');
      g_string_append_c (out, *text);
    }
  g_string_append_c (out, '"');
}

char *
scoii_join (char *const *texts, gsize n, const char *separator)
{
  GString *joined = g_string_new (NULL);

  for (gsize i = 0; i < n; i++)
    g_string_append (g_string_append (joined, i > 0 ? separator : ""), texts[i]);
  return g_string_free (joined, FALSE);
}

gsize
scoii_text_width (const char *text)
{
  gsize width = 0;

  for (; *text; text = g_utf8_next_char (text))
    {
      if ((guchar)*text < 0x80)
        width++;
      else if (!g_unichar_iszerowidth (g_utf8_get_char (text)))
        width += g_unichar_iswide (g_utf8_get_char (text)) ? 2 : 1;
    }
  return width;
}
