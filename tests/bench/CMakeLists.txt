# scoii_bench(NAME LIBRARY...) makes the program bench-NAME from NAME.c.
function(scoii_bench name)
  add_executable(bench-${name} ${name}.c)
  target_link_libraries(bench-${name} PRIVATE ${ARGN})
  scoii_warnings(bench-${name})
endfunction()

scoii_bench(driver scoii-lib)
