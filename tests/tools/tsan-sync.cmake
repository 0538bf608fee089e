# Links every program with tsan-sync.c, and sends the calls that it wraps through it.
set(source ${CMAKE_CURRENT_LIST_DIR}/tsan-sync.c)
add_library(tsan-sync STATIC ${source})
set_target_properties(tsan-sync PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tsan-sync PRIVATE PkgConfig::GLIB grpc)

file(STRINGS ${source} wrapped REGEX "^WRAP ")
list(TRANSFORM wrapped REPLACE "^[^,]*, ([a-z_]*),.*" "LINKER:--wrap=\\1")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
add_link_options(${wrapped} LINKER:--undefined=__wrap_g_mutex_lock)
link_libraries(tsan-sync)
