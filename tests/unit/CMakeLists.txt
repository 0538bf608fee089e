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

# The simulation must fail once a rule of the journal is taken out. The changed copy of a file comes
# before the library, and so replaces its member.
function(scoii_without_rule rule file old new)
  set(source ${PROJECT_SOURCE_DIR}/service/${file})
  set(test test-catalog-without-rule-${rule})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REPLACE "${old}" "${new}" text "${text}")
  file(CONFIGURE OUTPUT ${test}.c CONTENT "@text@" @ONLY)
  add_executable(${test} catalog/simulation.c ${CMAKE_CURRENT_BINARY_DIR}/${test}.c)
  target_include_directories(${test} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${test} PRIVATE scoii-catalog PkgConfig::CMOCKA)
  add_test(NAME catalog-without-rule-${rule} COMMAND ${test})
  set_tests_properties(catalog-without-rule-${rule} PROPERTIES
                       PASS_REGULAR_EXPRESSION "breaks a promise" ENVIRONMENT SCOII_SCHEDULES=3000)
endfunction()

scoii_without_rule(2 journal/append.c "swapped && is_above_watermark (journal, &rows, slot)" "swapped")
scoii_without_rule(4 journal/follow.c "head.watermark >= slots->first" "FALSE")
scoii_without_rule(6 compact/garbage.c "!scoii_state_find_claim (state, id)" "TRUE")
