# scoii_bench(NAME LIBRARY...) makes the program bench-NAME from NAME.c.
function(scoii_bench name)
  add_executable(bench-${name} ${name}.c)
  target_link_libraries(bench-${name} PRIVATE ${ARGN})
  scoii_warnings(bench-${name})
endfunction()

scoii_bench(driver scoii-lib)
scoii_bench(empty-calls scoii-lib)

add_library(bench-inputs STATIC inputs.c)
target_link_libraries(bench-inputs PUBLIC scoii-plan PRIVATE scoii-readers)
scoii_warnings(bench-inputs)
scoii_bench(locate bench-inputs)
scoii_bench(ibstcode bench-inputs scoii-index)
target_sources(bench-ibstcode PRIVATE layouts.c)
scoii_bench(boxes scoii-catalog)
scoii_bench(two-rows scoii-store)
scoii_bench(segments scoii-query)
