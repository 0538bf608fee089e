/* hbase.h: the store in an HBase table, reached through Thrift2 gateways. */
#pragma once

#include "store/options.h"
#include "store/store.h"

/* As scoii_store_open, for @options that name gateways. */
ScoiiStore *scoii_hbase_open (const ScoiiStoreOptions *options, GError **error);
