# LAYER/NAME.c is the cmocka program test-LAYER-NAME, linked with the library scoii-LAYER.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH layer)
  cmake_path(GET source STEM name)
  set(test test-${layer}-${name})
  add_executable(${test} ${source})
  target_include_directories(${test} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${test} PRIVATE scoii-${layer} PkgConfig::CMOCKA)
  scoii_warnings(${test})
  add_test(NAME ${layer}-${name} COMMAND ${test})
endforeach()
