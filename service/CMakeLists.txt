# Each folder is a library that may use only the folders before it in this list.
set(layers model store plan index site query rpc)

# Declares the library scoii-NAME from the sources of the current folder. ARGN is what it links.
function(scoii_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(scoii-${name} STATIC ${sources})
  target_include_directories(scoii-${name} PUBLIC ${PROJECT_SOURCE_DIR}/service)
  target_link_libraries(scoii-${name} PUBLIC ${ARGN})
  scoii_warnings(scoii-${name})
  # Queries call small functions of the layers below for each row.
  if(NOT name STREQUAL rpc)
    set_target_properties(scoii-${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  endif()
endfunction()

foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()
