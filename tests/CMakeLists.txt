pkg_check_modules(criterion REQUIRED QUIET IMPORTED_TARGET criterion)

# One Criterion program for each unit/test_*.c; the other files there are what they share.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB unit_support CONFIGURE_DEPENDS unit/*.c)
list(FILTER unit_support EXCLUDE REGEX "/test_[^/]*$")
add_library(unit_support STATIC ${unit_support})
target_link_libraries(unit_support PUBLIC jobs lineage PkgConfig::criterion)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_support)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
  # Without these options Criterion passes a test that leaks, and a program that ran nothing.
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Tested: 0 "
    ENVIRONMENT "ASAN_OPTIONS=abort_on_error=1;UBSAN_OPTIONS=halt_on_error=1")
endforeach()

# The daemon, but with allocations that fail on cue.
add_executable(espalier_with_faults ${program_sources} api/support/allocation_faults.c)
target_link_libraries(espalier_with_faults PRIVATE api)
target_link_options(espalier_with_faults PRIVATE
  LINKER:--wrap=attempt_init,--wrap=attempt_destroy,--wrap=json_memory_setup,--wrap=log_set_request)
