# scoii-proto is the API as protobuf-c types, with gRPC's health and reflection messages.
# scoii-protoset describes them all, for reflection: "scoii_protoset.h" gives "/scoii.protoset".
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC protoc REQUIRED)
find_path(PROTOBUF_PROTOS google/protobuf/timestamp.proto REQUIRED)

file(GLOB_RECURSE ours CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
set(protos ${ours} google/protobuf/duration.proto google/protobuf/timestamp.proto
           google/protobuf/descriptor.proto)
list(TRANSFORM protos REPLACE "proto$" "pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "proto$" "pb-c.h" OUTPUT_VARIABLE headers)
set(protoc ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} -I ${PROTOBUF_PROTOS})

add_custom_command(
  OUTPUT ${sources} ${headers} scoii.protoset
  COMMAND ${protoc} --c_out=. ${protos}
  COMMAND ${protoc} --include_imports --include_source_info -o scoii.protoset ${protos}
  DEPENDS ${ours})

add_library(scoii-proto STATIC ${sources})
set_target_properties(scoii-proto PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(scoii-proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(scoii-proto PUBLIC PkgConfig::PROTOBUF_C)

add_library(scoii-protoset STATIC)
scoii_resources(scoii-protoset scoii_protoset ${CMAKE_CURRENT_BINARY_DIR} scoii.protoset)
target_link_libraries(scoii-protoset PUBLIC scoii-proto)
