# scoii-thrift is the client of HBase's gateway, as Thrift C GLib generates it.
pkg_check_modules(THRIFT REQUIRED IMPORTED_TARGET thrift_c_glib)
find_program(THRIFT_COMPILER thrift REQUIRED)

add_custom_command(
  OUTPUT hb_gateway.c hb_gateway.h hb_hbase_types.c hb_hbase_types.h
  COMMAND ${THRIFT_COMPILER} --gen c_glib -out . ${CMAKE_CURRENT_SOURCE_DIR}/hbase.thrift
  DEPENDS hbase.thrift)

add_library(scoii-thrift STATIC hb_gateway.c hb_hbase_types.c)
target_include_directories(scoii-thrift SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(scoii-thrift PUBLIC PkgConfig::THRIFT)
