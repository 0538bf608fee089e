#include "store/hbase/link.h"

#include <curl/curl.h>

typedef struct
{
  ScoiiLink link;
  CURL *curl;
  struct curl_slist *headers;
  char failure[CURL_ERROR_SIZE];
  GByteArray *reply; /* NULL once it has all been given out */
  gsize given;
} HttpLink;

static size_t
gather (char *data, G_GNUC_UNUSED size_t one, size_t size, void *user_data)
{
  GByteArray *reply = ((HttpLink *)user_data)->reply;

  if (reply->len + size > SCOII_LINK_MAX_REPLY)
    return 0;
  g_byte_array_append (reply, (const guint8 *)data, (guint)size);
  return size;
}

static int
should_stop (void *deadline, G_GNUC_UNUSED curl_off_t to_get, G_GNUC_UNUSED curl_off_t got,
             G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
  return !scoii_deadline_check (deadline, NULL);
}

static gboolean
http_send (ScoiiLink *link, const guint8 *request, gsize size, const ScoiiDeadline *deadline,
           GError **error)
{
  HttpLink *http = (HttpLink *)link;
  long status = 0;

  g_clear_pointer (&http->reply, g_byte_array_unref);
  http->reply = g_byte_array_new ();
  http->given = 0;
  curl_easy_setopt (http->curl, CURLOPT_POSTFIELDS, request);
  curl_easy_setopt (http->curl, CURLOPT_POSTFIELDSIZE, (long)size);
  curl_easy_setopt (http->curl, CURLOPT_XFERINFODATA, deadline);
  curl_easy_setopt (http->curl, CURLOPT_TIMEOUT_MS,
                    (long)MAX (deadline->until - g_get_monotonic_time (), 0) / 1000 + 2);
  CURLcode code = curl_easy_perform (http->curl);
  curl_easy_getinfo (http->curl, CURLINFO_RESPONSE_CODE, &status);

  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION, "%s; check the name and --hbase-ca",
                       http->failure);
  if (code != CURLE_OK)
    return scoii_deadline_check (deadline, error)
           && scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "%s",
                          *http->failure ? http->failure : curl_easy_strerror (code));
  if (status == 401 || status == 403)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "access refused with HTTP status %ld; check --hbase-headers", status);
  if (status == 404 || status == 405 || status / 100 == 3)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION, "HTTP status %ld; check the URL in --hbase",
                       status);
  return status == 200 || scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "HTTP status %ld", status);
}

static gsize
http_receive (ScoiiLink *link, guint8 *buffer, gsize size,
              G_GNUC_UNUSED const ScoiiDeadline *deadline, GError **error)
{
  HttpLink *http = (HttpLink *)link;

  if (!http->reply || !http->reply->len)
    {
      scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the reply is cut short");
      return 0;
    }
  size = MIN (size, http->reply->len - http->given);
  memcpy (buffer, http->reply->data + http->given, size);
  http->given += size;
  if (http->given == http->reply->len)
    g_clear_pointer (&http->reply, g_byte_array_unref);
  return size;
}

static void
http_free (ScoiiLink *link)
{
  HttpLink *http = (HttpLink *)link;

  curl_easy_cleanup (http->curl);
  curl_slist_free_all (http->headers);
  g_clear_pointer (&http->reply, g_byte_array_unref);
  g_free (http);
}

ScoiiLink *
scoii_link_new_http (const char *url, const char *authorities, GStrv headers)
{
  HttpLink *http = g_new (HttpLink, 1);
  CURL *curl = curl_easy_init ();

  *http = (HttpLink){ .link = { http_send, http_receive, http_free }, .curl = curl };
  http->headers = curl_slist_append (NULL, "Content-Type: application/x-thrift");
  http->headers = curl_slist_append (http->headers, "Expect:"); /* saves a round trip */
  for (; headers && *headers; headers++)
    http->headers = curl_slist_append (http->headers, *headers);

  curl_easy_setopt (curl, CURLOPT_URL, url);
  curl_easy_setopt (curl, CURLOPT_HTTPHEADER, http->headers);
  curl_easy_setopt (curl, CURLOPT_USERAGENT, "scoiid/" SCOII_VERSION);
  curl_easy_setopt (curl, CURLOPT_PROXY, ""); /* as for sockets, whatever the environment says */
  curl_easy_setopt (curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt (curl, CURLOPT_ERRORBUFFER, http->failure);
  curl_easy_setopt (curl, CURLOPT_WRITEFUNCTION, gather);
  curl_easy_setopt (curl, CURLOPT_WRITEDATA, http);
  curl_easy_setopt (curl, CURLOPT_XFERINFOFUNCTION, should_stop);
  curl_easy_setopt (curl, CURLOPT_NOPROGRESS, 0L);
  if (authorities)
    {
      curl_easy_setopt (curl, CURLOPT_CAINFO, authorities);
      curl_easy_setopt (curl, CURLOPT_CAPATH, NULL);
    }
  return &http->link;
}
