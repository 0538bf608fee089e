#include "site/registry.h"

#include "journal/node.h"

typedef gboolean (*Edit) (ScoiiRegistry *registry, gpointer user_data, GError **error);

static ScoiiKey
registry_key (void)
{
  return scoii_key_start (0, SCOII_CLASS_REGISTRY);
}

static ScoiiRegistration *
registration_at (const ScoiiRegistry *registry, guint index)
{
  return &g_array_index (registry->registrations, ScoiiRegistration, index);
}

static gboolean
parse (ScoiiRegistry *registry, ScoiiReader *reader)
{
  guint32 previous = 0;

  registry->generation = scoii_get_unsigned (reader);
  registry->last_number = scoii_get_count (reader, G_MAXUINT32);
  registry->reading_token = reader->format > 1 ? scoii_get_unsigned (reader) : 0;
  for (guint n = reader->format > 1 ? scoii_get_count (reader, scoii_reader_left (reader)) : 0;
       n > 0; n--)
    {
      ScoiiReading reading;

      reading.age = scoii_get_time (reader);
      reading.earliest = scoii_get_time (reader);
      reading.latest = scoii_get_time (reader);
      g_array_append_val (registry->readings, reading);
    }
  while (scoii_reader_left (reader) > 0)
    {
      ScoiiRegistration registration;

      registration.number = scoii_get_count (reader, registry->last_number);
      registration.status = scoii_get_count (reader, SCOII_SITE_DEAD);
      registration.name = scoii_get_text (reader);
      registration.mark = scoii_get_unsigned (reader);
      registration.since = scoii_get_signed (reader);
      scoii_reader_require (reader, registration.number > previous);
      previous = registration.number;
      g_array_append_val (registry->registrations, registration);
    }
  return !reader->failed;
}

static GBytes *
seal (const ScoiiRegistry *registry, const ScoiiKey *key)
{
  GByteArray *out = g_byte_array_new ();

  scoii_put_unsigned (out, registry->generation);
  scoii_put_unsigned (out, registry->last_number);
  scoii_put_unsigned (out, registry->reading_token);
  scoii_put_unsigned (out, registry->readings->len);
  for (guint i = 0; i < registry->readings->len; i++)
    {
      const ScoiiReading *reading = &g_array_index (registry->readings, ScoiiReading, i);

      scoii_put_signed (out, reading->age);
      scoii_put_signed (out, reading->earliest);
      scoii_put_signed (out, reading->latest);
    }
  for (guint i = 0; i < registry->registrations->len; i++)
    {
      const ScoiiRegistration *registration = registration_at (registry, i);

      scoii_put_unsigned (out, registration->number);
      scoii_put_unsigned (out, registration->status);
      scoii_put_text (out, registration->name);
      scoii_put_unsigned (out, registration->mark);
      scoii_put_signed (out, registration->since);
    }
  return scoii_row_seal (key, out);
}

gboolean
scoii_registry_read (ScoiiStore *store, ScoiiRegistry *registry, const ScoiiCancel *cancel,
                     GError **error)
{
  ScoiiRow row = { registry_key (), NULL };
  ScoiiReader reader;

  *registry
      = (ScoiiRegistry){ .registrations = g_array_new (FALSE, FALSE, sizeof (ScoiiRegistration)),
                         .readings = g_array_new (FALSE, FALSE, sizeof (ScoiiReading)) };
  if (!store->ops->get (store, &row, 1, cancel, error))
    return FALSE;
  registry->value = row.value;
  if (!row.value)
    return TRUE;
  if (!scoii_row_open (&row, &reader, error))
    {
      g_prefix_error (error, "the store's list of sites: ");
      return FALSE;
    }
  return parse (registry, &reader)
         || scoii_fail (error, SCOII_ERROR_DAMAGED, "the store's list of sites makes no sense");
}

void
scoii_registry_clear (ScoiiRegistry *registry)
{
  g_clear_pointer (&registry->value, g_bytes_unref);
  g_clear_pointer (&registry->registrations, g_array_unref);
  g_clear_pointer (&registry->readings, g_array_unref);
}

/* A swap that seems refused may have been applied, so @edit must change nothing the second time. */
static gboolean
update (ScoiiStore *store, Edit edit, gpointer user_data, const ScoiiCancel *cancel, GError **error)
{
  ScoiiKey key = registry_key ();

  for (gboolean swapped = FALSE; !swapped;)
    {
      g_auto (ScoiiRegistry) registry = { 0 };

      if (!scoii_registry_read (store, &registry, cancel, error)
          || !edit (&registry, user_data, error))
        return FALSE;

      g_autoptr (GBytes) same = seal (&registry, &key);
      if (registry.value && g_bytes_equal (same, registry.value))
        break;

      registry.generation++;
      g_autoptr (GBytes) value = seal (&registry, &key);
      if (g_bytes_get_size (value) > SCOII_ROW_ROOM)
        return scoii_fail (error, SCOII_ERROR_EXHAUSTED,
                           "too many sites were made and deleted within the hour");
      if (!store->ops->swap (store, &(ScoiiRow){ key, value }, registry.value, &swapped, cancel,
                             error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
reserve (ScoiiRegistry *registry, gpointer user_data, GError **error)
{
  ScoiiRegistration *new = user_data;
  guint n_sites = 0;

  for (guint i = 0; i < registry->registrations->len; i++)
    {
      const ScoiiRegistration *registration = registration_at (registry, i);

      if (registration->status == SCOII_SITE_PENDING && registration->mark == new->mark)
        {
          new->number = registration->number;
          return TRUE;
        }
      n_sites += registration->status != SCOII_SITE_DEAD;
    }
  if (n_sites >= SCOII_MAX_SITES || registry->last_number == G_MAXUINT32)
    return scoii_fail (error, SCOII_ERROR_EXHAUSTED, "the store has the limit of %d sites",
                       SCOII_MAX_SITES);
  new->number = ++registry->last_number;
  g_array_append_vals (registry->registrations, new, 1);
  return TRUE;
}

gboolean
scoii_registry_reserve (ScoiiStore *store, gint64 now, guint32 *number, const ScoiiCancel *cancel,
                        GError **error)
{
  ScoiiRegistration registration = { 0, SCOII_SITE_PENDING, "", scoii_token_new (), now };
  gboolean ok = update (store, reserve, &registration, cancel, error);

  *number = registration.number;
  return ok;
}

const ScoiiRegistration *
scoii_registry_find (const ScoiiRegistry *registry, const char *name)
{
  for (guint i = 0; i < registry->registrations->len; i++)
    if (registration_at (registry, i)->status == SCOII_SITE_NAMED
        && g_str_equal (registration_at (registry, i)->name, name))
      return registration_at (registry, i);
  return NULL;
}

gboolean
scoii_registry_require_free (const ScoiiRegistry *registry, const char *name, GError **error)
{
  return !scoii_registry_find (registry, name)
         || scoii_fail (error, SCOII_ERROR_EXISTS, "there is already a site %s", name);
}

static gboolean
set (ScoiiRegistry *registry, gpointer user_data, GError **error)
{
  const ScoiiRegistration *new = user_data;
  ScoiiRegistration *old = NULL;

  for (guint i = 0; i < registry->registrations->len; i++)
    if (registration_at (registry, i)->number == new->number)
      old = registration_at (registry, i);
  if (!old || old->status == SCOII_SITE_DEAD)
    return new->status == SCOII_SITE_DEAD
           || scoii_fail (error, SCOII_ERROR_NOT_FOUND, "the site %s has been deleted", new->name);
  if (old->status < new->status &&new->status == SCOII_SITE_NAMED
      && !scoii_registry_require_free (registry, new->name, error))
    return FALSE;
  *old = *new;
  return TRUE;
}

gboolean
scoii_registry_set (ScoiiStore *store, const ScoiiRegistration *registration,
                    const ScoiiCancel *cancel, GError **error)
{
  return update (store, set, (gpointer)registration, cancel, error);
}

typedef struct
{
  gint64 now, pending, dead;
} Expiry;

static gboolean
expire (ScoiiRegistry *registry, gpointer user_data, G_GNUC_UNUSED GError **error)
{
  const Expiry *expiry = user_data;

  for (guint i = registry->registrations->len; i-- > 0;)
    {
      ScoiiRegistration *registration = registration_at (registry, i);

      /* A clock that was wrong may have dated it far ahead. */
      if (registration->since > expiry->now + SCOII_DAY)
        registration->since = expiry->now;
      if (registration->status == SCOII_SITE_DEAD && registration->since < expiry->dead)
        g_array_remove_index (registry->registrations, i);
      else if (registration->status == SCOII_SITE_PENDING && registration->since < expiry->pending)
        *registration
            = (ScoiiRegistration){ registration->number, SCOII_SITE_DEAD, "", 0, expiry->now };
    }
  return TRUE;
}

gboolean
scoii_registry_expire (ScoiiStore *store, gint64 now, gint64 pending, gint64 dead,
                       const ScoiiCancel *cancel, GError **error)
{
  return update (store, expire, &(Expiry){ now, pending, dead }, cancel, error);
}

typedef struct
{
  ScoiiClock *clock;
  ScoiiReadingsSeen before, after;
  guint64 token;
} ClockReading;

/* Older readings are aged only by the steady time since this server saw the newest. More may have
 * passed, but counting too little only keeps data longer. */
static gboolean
add_reading (ScoiiRegistry *registry, gpointer user_data, G_GNUC_UNUSED GError **error)
{
  ClockReading *reading = user_data;
  const gint64 steady = scoii_clock_get_steady (reading->clock);

  if (registry->reading_token == reading->token)
    return TRUE;
  if (!reading->before.token || reading->before.token == registry->reading_token)
    {
      scoii_readings_add (registry->readings, scoii_clock_now (reading->clock),
                          reading->before.token ? steady - reading->before.steady : 0);
      registry->reading_token = reading->token;
    }
  reading->after = (ScoiiReadingsSeen){ registry->reading_token, steady };
  scoii_clock_set_readings (reading->clock, registry->readings, steady);
  return TRUE;
}

gboolean
scoii_registry_read_clock (ScoiiStore *store, ScoiiClock *clock, ScoiiReadingsSeen *seen,
                           const ScoiiCancel *cancel, GError **error)
{
  ClockReading reading = { clock, *seen, *seen, scoii_token_new () };

  if (!update (store, add_reading, &reading, cancel, error))
    return FALSE;
  *seen = reading.after;
  return TRUE;
}
