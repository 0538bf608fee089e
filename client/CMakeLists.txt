# Each folder is a library that may use only the folders before it.
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc gpr)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)

# Declares the library scoii-NAME from the sources in the folder NAME. ARGN is what it links.
function(scoii_client_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client/${name}/*.c)
  add_library(scoii-${name} STATIC ${sources})
  target_include_directories(scoii-${name} PUBLIC ${PROJECT_SOURCE_DIR}/client)
  target_link_libraries(scoii-${name} PUBLIC ${ARGN})
  scoii_warnings(scoii-${name})
endfunction()

scoii_client_layer(lib scoii-proto PkgConfig::GRPC PkgConfig::GLIB)
set_target_properties(scoii-lib PROPERTIES POSITION_INDEPENDENT_CODE ON)
scoii_client_layer(text PkgConfig::GLIB PkgConfig::ZLIB m)
scoii_client_layer(readers scoii-lib scoii-text PkgConfig::JANSSON PkgConfig::ARCHIVE)
scoii_client_layer(writers scoii-readers)
scoii_client_layer(simulation scoii-readers)
scoii_client_layer(commands scoii-writers scoii-simulation)

add_executable(scoii main.c)
target_link_libraries(scoii PRIVATE scoii-commands)
scoii_warnings(scoii)

add_subdirectory(pictures)
