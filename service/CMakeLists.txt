# Each folder is a library that may use only the folders before it in this list.
set(layers model store plan timeline index state journal compact ingest site catalog backup query daemon rpc
           api server)

# Declares the library scoii-NAME from the sources of its folder. ARGN is what it links.
function(scoii_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/service/${name}/*.c)
  add_library(scoii-${name} STATIC ${sources})
  target_include_directories(scoii-${name} PUBLIC ${PROJECT_SOURCE_DIR}/service)
  target_link_libraries(scoii-${name} PUBLIC ${ARGN})
  scoii_warnings(scoii-${name})
  # Queries call small functions of the layers below for each row.
  if(NOT name MATCHES "^(daemon|rpc|api|server)$")
    set_target_properties(scoii-${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  endif()
endfunction()

pkg_check_modules(INDEX REQUIRED IMPORTED_TARGET libzstd libxxhash)
pkg_check_modules(NETWORK REQUIRED IMPORTED_TARGET grpc jansson libmicrohttpd openssl zlib)
set(index_libraries scoii-store PkgConfig::INDEX)
set(daemon_libraries scoii-proto scoii-protoset PkgConfig::NETWORK)

foreach(layer IN LISTS layers)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  else()
    scoii_layer(${layer} scoii-${below} ${${layer}_libraries})
  endif()
  set(below ${layer})
endforeach()

add_executable(scoiid main.c)
target_link_libraries(scoiid PRIVATE scoii-server)
set_target_properties(scoiid PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
scoii_warnings(scoiid)
