pkg_check_modules(RPC REQUIRED IMPORTED_TARGET grpc jansson libmicrohttpd openssl zlib)
scoii_layer(rpc scoii-query scoii-proto PkgConfig::RPC)

set(protoset ${PROJECT_BINARY_DIR}/proto/scoii.protoset)
set_source_files_properties(
  handlers/reflection.c PROPERTIES COMPILE_DEFINITIONS SCOII_PROTOSET="${protoset}"
                                   OBJECT_DEPENDS ${protoset})

add_executable(scoiid ../main.c)
target_link_libraries(scoiid PRIVATE scoii-rpc)
set_target_properties(scoiid PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
scoii_warnings(scoiid)
