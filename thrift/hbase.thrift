// The part of HBase's Thrift2 interface that scoii calls. Only numbers and types cross the wire.
// The generated code sends an optional field only if its flag is set, so whatever a request must
// not lack is required here. Enumerations are plain numbers.
namespace c_glib Hb

struct Cell {
  1: required binary family
  2: required binary qualifier
  3: required binary value
}

struct Result {
  1: optional binary row
  2: required list<Cell> cells
}

struct Get {
  1: required binary row
}

struct Put {
  1: required binary row
  2: required list<Cell> cells
  6: required i32 durability
}

struct Column {
  1: required binary family
  2: required binary qualifier
}

// Without columns it deletes the whole row.
struct Delete {
  1: required binary row
  2: optional list<Column> columns
  7: required i32 durability
}

struct Scan {
  1: required binary start
  2: required binary stop
  4: required i32 caching
  7: optional binary filter
  15: required i32 limit
}

struct TableName {
  1: required binary space
  2: required binary name
}

struct Family {
  1: required binary name
  13: optional i32 timeToLive
}

struct Table {
  1: required TableName name
  2: required list<Family> families
}

struct Namespace {
  1: required string name
}

exception Failure {
  1: optional string message
  2: optional bool canRetry
}

service Gateway {
  i32 getThriftServerType()

  list<Result> getMultiple(1: binary table, 2: list<Get> gets) throws (1: Failure failure)
  list<Result> getScannerResults(1: binary table, 2: Scan scan, 3: i32 rows)
    throws (1: Failure failure)
  void putMultiple(1: binary table, 2: list<Put> puts) throws (1: Failure failure)
  bool checkAndPut(1: binary table, 2: binary row, 3: binary family, 4: binary qualifier,
                   5: binary value, 6: Put put) throws (1: Failure failure)
  list<Delete> deleteMultiple(1: binary table, 2: list<Delete> deletes) throws (1: Failure failure)

  bool tableExists(1: TableName name) throws (1: Failure failure)
  Table getTableDescriptor(1: TableName name) throws (1: Failure failure)
  void createNamespace(1: Namespace space) throws (1: Failure failure)
  void createTable(1: Table table, 2: list<binary> splits) throws (1: Failure failure)
}
