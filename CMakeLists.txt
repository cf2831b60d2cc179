cmake_minimum_required(VERSION 3.22)
project(npuscope VERSION 0.1.0 LANGUAGES C CXX)

option(NPUSCOPE_TESTS "Build the tests and the generator of made-up data" OFF)
option(NPUSCOPE_PYTHON "Build the Python package; needs nanobind" OFF)
option(NPUSCOPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

# Fused multiply-add would make the last digit of a result depend on the host.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
add_link_options(-Wl,--as-needed)
if(NPUSCOPE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/")
add_library(npuscope_core STATIC ${core_sources})
target_include_directories(npuscope_core PUBLIC src)
target_link_libraries(npuscope_core PUBLIC ${NPUSCOPE_LIBRARIES})
include(cmake/web.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/src/cli/main.cpp$")
add_library(npuscope_cli STATIC ${cli_sources})
target_link_libraries(npuscope_cli PUBLIC npuscope_core PRIVATE CLI11::CLI11)

# Commands register themselves, so they are linked directly rather than from a library.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/commands/*.cpp)
add_library(npuscope_commands OBJECT ${command_sources})
target_compile_definitions(npuscope_commands PUBLIC NPUSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(npuscope_commands PUBLIC npuscope_cli)

add_executable(npuscope src/cli/main.cpp)
target_link_libraries(npuscope PRIVATE npuscope_commands)
if(NOT SKBUILD)
  install(TARGETS npuscope)
endif()

if(NPUSCOPE_PYTHON)
  include(cmake/python.cmake)
endif()

if(NPUSCOPE_TESTS)
  file(GLOB synth_sources CONFIGURE_DEPENDS tools/synth/*.cpp)
  add_executable(npuscope-synth ${synth_sources})
  target_link_libraries(npuscope-synth PRIVATE npuscope_cli)

  find_package(GTest REQUIRED)
  find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
  find_library(ZIP_LIBRARY zip REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(npuscope-tests ${test_sources})
  target_include_directories(npuscope-tests PRIVATE tests/unit)
  # Optimising the tests' own code would cost more time than it saves.
  target_compile_options(npuscope-tests PRIVATE -O0)
  target_link_libraries(npuscope-tests
    PRIVATE npuscope_core GTest::gmock GTest::gtest_main ${RAPIDCHECK_LIBRARY} ${ZIP_LIBRARY})
endif()
