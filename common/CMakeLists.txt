# scoii-common is what the server and the client must do alike. It needs only GLib.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(scoii-common STATIC ${sources})
target_include_directories(scoii-common PUBLIC .)
target_link_libraries(scoii-common PUBLIC PkgConfig::GLIB)
scoii_warnings(scoii-common)
