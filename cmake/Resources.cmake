find_program(GLIB_COMPILE_RESOURCES glib-compile-resources REQUIRED)

# Compiles the files ARGN of FOLDER into TARGET, whose sources can then include "NAME.h" and call
#
#   NAME_register_resource ();   once, and then
#   g_resource_lookup_data (NAME_get_resource (), "/FILE", 0, NULL)
#
# The bytes are static, and a zero byte follows them.
function(scoii_resources target name folder)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  list(TRANSFORM ARGN REPLACE ".+" "<file>\\0</file>" OUTPUT_VARIABLE elements)
  list(JOIN elements "" elements)
  file(CONFIGURE OUTPUT ${stem}.xml CONTENT
       "<gresources><gresource prefix=\"/\">${elements}</gresource></gresources>")
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE files)

  set(compile ${GLIB_COMPILE_RESOURCES} ${stem}.xml --sourcedir ${folder} --c-name ${name}
              --manual-register --generate)
  add_custom_command(
    OUTPUT ${stem}.c ${stem}.h
    COMMAND ${compile} --target ${stem}.c
    COMMAND ${compile} --target ${stem}.h
    DEPENDS ${stem}.xml ${files})
  target_sources(${target} PRIVATE ${stem}.c)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE PkgConfig::GLIB)
  set_source_files_properties(${stem}.c PROPERTIES COMPILE_OPTIONS -w)
endfunction()
