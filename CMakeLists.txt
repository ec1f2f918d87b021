cmake_minimum_required(VERSION 3.22)
project(espalier VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Turns hierarchy tables into checked ancestor-descendant tables in PostgreSQL")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(ESPALIER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(ESPALIER_TESTS "Build the tests and benchmark programs, with warnings as errors" OFF)
option(ESPALIER_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

add_compile_definitions(_GNU_SOURCE PCRE2_CODE_UNIT_WIDTH=8 ESPALIER_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat-security
                    -Wno-missing-field-initializers -fstack-protector-strong)
if(ESPALIER_TESTS)
  add_compile_options(-Werror)
endif()
# A build for testing keeps its assertions, whatever its type. A release build has none.
if(ESPALIER_TESTS OR ESPALIER_SANITIZE)
  add_compile_options(-UNDEBUG)
endif()
if(ESPALIER_SANITIZE)
  add_compile_options(-O1 -fsanitize=${ESPALIER_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ESPALIER_SANITIZE})
endif()
if(ESPALIER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include_directories(server .)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(package expat jansson libcrypto libcurl libmicrohttpd libpcre2-8 libpq libsodium libutf8proc libxxhash
                libzip zlib)
  pkg_check_modules(${package} REQUIRED QUIET IMPORTED_TARGET ${package})
endforeach()

# A folder is a library; the arguments after it are what it may use.
function(add_layer folder)
  get_filename_component(name ${folder} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Compiles files into `target`, as the EmbeddedFile list `symbol`: those under `folder` whose names match
# `pattern`, and any further ones that are named after it.
function(embed_files target symbol folder pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
  list(FILTER files INCLUDE REGEX ${pattern})
  list(APPEND files ${ARGN})
  string(REPLACE ";" "|" joined "${files}")
  set(output ${CMAKE_BINARY_DIR}/embedded/${symbol}.c)
  add_custom_command(OUTPUT ${output} DEPENDS ${files} cmake/embed.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DSYMBOL=${symbol} -DFILES=${joined}
            -DFOLDER=${CMAKE_SOURCE_DIR}/${folder} -P ${CMAKE_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(${target} PRIVATE ${output})
endfunction()

add_layer(server/base PkgConfig::jansson PkgConfig::libutf8proc PkgConfig::libxxhash PkgConfig::libsodium
          Threads::Threads m)
add_layer(server/table base)
add_layer(server/expr table PkgConfig::libpcre2-8)
add_layer(server/graph table)
add_layer(server/formats table PkgConfig::expat PkgConfig::libzip PkgConfig::zlib)
add_layer(server/shapes graph)
add_layer(server/steps shapes expr graph formats)
add_layer(server/trino table PkgConfig::libcurl)
add_layer(server/sql steps trino)
add_layer(server/plan sql)
add_layer(server/lineage formats)
add_layer(server/store graph trino PkgConfig::libpq PkgConfig::libcrypto)
add_layer(server/webhooks store lineage PkgConfig::libcurl)
add_layer(server/jobs plan store webhooks)
add_layer(api jobs lineage PkgConfig::libmicrohttpd)
embed_files(store MIGRATION_FILES migrations "[.]sql$")
embed_files(api WEB_FILES api/console "[.](html|css|js|svg)$" ${CMAKE_SOURCE_DIR}/openapi.yaml)

file(GLOB program_sources CONFIGURE_DEPENDS server/*.c)
add_executable(espalier ${program_sources})
target_link_libraries(espalier PRIVATE api)
include(cmake/package.cmake)

if(ESPALIER_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/bench)
else()
  add_subdirectory(tests/bench EXCLUDE_FROM_ALL)
endif()
if(ESPALIER_TESTS OR ESPALIER_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
