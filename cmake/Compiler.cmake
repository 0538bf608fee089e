# The language, the warnings and the sanitizers.

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE SCOII_VERSION="${PROJECT_VERSION}")
# Debian 12's GLib is the oldest that we support, so what later ones deprecate is still needed.
add_compile_definitions(GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74
                        GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74)
# Rounding to whole units must give the same result on every machine.
add_compile_options(-ffp-contract=off -fno-math-errno)

if(SCOII_SANITIZE)
  add_compile_options(-O1 -fsanitize=${SCOII_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SCOII_SANITIZE})
endif()

# Turns on the warnings for a target of our own code. Generated code is spared.
function(scoii_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow -Wformat=2
                                           -Wstrict-prototypes -Wmissing-prototypes)
  # A newer compiler's warning must not stop a user's build.
  if(SCOII_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  # Clang 14 overlooks a g_autoptr's cleanup, and designators in an outer initializer.
  if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    target_compile_options(${target} PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable
                                             -Wno-missing-field-initializers)
  endif()
endfunction()
