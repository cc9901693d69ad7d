cmake_minimum_required(VERSION 3.16)
project(settings C)

add_library(settings src/settings.c)
target_include_directories(settings PUBLIC include)
install(TARGETS settings)
install(FILES include/settings.h TYPE INCLUDE)

include(CTest)
if(BUILD_TESTING)
  add_executable(settings_test tests/settings_test.c)
  target_link_libraries(settings_test settings)
  add_test(NAME settings COMMAND settings_test)
endif()
