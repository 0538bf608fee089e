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
scoii_client_layer(readers scoii-lib scoii-text PkgConfig::JANSSON PkgConfig::ARCHIVE
                   ${CMAKE_DL_LIBS})
scoii_client_layer(writers scoii-readers)
scoii_client_layer(feeds scoii-readers)
scoii_client_layer(commands scoii-writers scoii-feeds)
target_include_directories(scoii-commands PRIVATE ${PROJECT_SOURCE_DIR}/service)

add_executable(scoii main.c)
target_link_libraries(scoii PRIVATE scoii-commands)
scoii_warnings(scoii)

# The gateway is a program of its own, so that no other command waits for its libraries to load.
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
scoii_client_layer(gateway scoii-commands scoii-protoset PkgConfig::MICROHTTPD)
target_include_directories(scoii-gateway SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/proto)
add_executable(scoii-serve serve.c)
target_link_libraries(scoii-serve PRIVATE scoii-gateway)
# Symbols are bound at the start, or else each worker would look them up again.
target_link_options(scoii-serve PRIVATE LINKER:--disable-new-dtags LINKER:-z,now)
set_target_properties(scoii-serve PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)
scoii_warnings(scoii-serve)

add_subdirectory(brokers)
add_subdirectory(pictures)

# The simulator has its own copy of the server's plan and timeline, built to go in a module.
set(service ${PROJECT_SOURCE_DIR}/service)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS simulation/*.c ${service}/plan/*.c
     ${service}/timeline/*.c)
add_library(scoii-simulate MODULE ${sources} ${service}/model/bytes.c ${service}/model/error.c
                                  ${service}/model/geo.c)
target_include_directories(scoii-simulate PRIVATE ${service})
target_link_libraries(scoii-simulate PRIVATE scoii-lib scoii-model PkgConfig::GEOS m)
target_link_options(scoii-simulate PRIVATE LINKER:--as-needed)
set_target_properties(scoii-simulate PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
                                                LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
scoii_warnings(scoii-simulate)

# GDAL and PROJ take far longer to load than most commands take to run. So scoii loads the module
# scoii-proj, and runs the program scoii-convert, only for a file that needs it.
pkg_check_modules(PROJ REQUIRED IMPORTED_TARGET proj)
add_library(scoii-proj MODULE proj/module.c)
target_include_directories(scoii-proj PRIVATE ${PROJECT_SOURCE_DIR}/client)
target_link_libraries(scoii-proj PRIVATE PkgConfig::PROJ PkgConfig::GLIB m)
set_target_properties(scoii-proj PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
scoii_warnings(scoii-proj)

# Likewise libcurl, which only watch --post needs.
pkg_check_modules(POST_NEEDS REQUIRED IMPORTED_TARGET libcurl)
add_library(scoii-post MODULE post/module.c)
target_include_directories(scoii-post PRIVATE ${PROJECT_SOURCE_DIR}/client)
target_link_libraries(scoii-post PRIVATE PkgConfig::POST_NEEDS PkgConfig::GLIB)
set_target_properties(scoii-post PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
scoii_warnings(scoii-post)

pkg_check_modules(CONVERT_NEEDS REQUIRED IMPORTED_TARGET gdal libseccomp jansson)
file(GLOB sources CONFIGURE_DEPENDS convert/*.c)
add_executable(scoii-convert ${sources})
target_link_libraries(scoii-convert PRIVATE scoii-text PkgConfig::CONVERT_NEEDS)
if(SCOII_SANITIZE)
  target_compile_definitions(scoii-convert PRIVATE SCOII_SANITIZED)
endif()
scoii_warnings(scoii-convert)

include(GNUInstallDirs)
file(RELATIVE_PATH modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/scoii)
target_compile_definitions(scoii-text PRIVATE SCOII_MODULES="${modules}")
set(parts scoii-simulate scoii-proj scoii-post scoii-mqtt scoii-kafka scoii-convert scoii-serve)
install(TARGETS ${parts} DESTINATION ${CMAKE_INSTALL_LIBDIR}/scoii)
add_dependencies(scoii ${parts})
