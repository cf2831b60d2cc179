# The Python package: importable from <build folder>/python, and laid out for a wheel when pip builds it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS python/bindings/*.cpp)
nanobind_add_module(_core NB_DOMAIN npuscope NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${binding_sources})
# nanobind needs the newer hash map that it ships, rather than the distribution's.
target_include_directories(nanobind-static BEFORE PRIVATE ${nanobind_ROOT}/../ext/robin_map/include)
target_link_libraries(_core PRIVATE npuscope_commands)

if(NOT SKBUILD)
  set(package ${PROJECT_BINARY_DIR}/python/npuscope)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/npuscope python/npuscope/*.py)
  foreach(entry ${entries} pytorch)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/npuscope/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
  return()
endif()

find_program(NPUSCOPE_PATCHELF patchelf REQUIRED)
configure_file(cmake/wheel.cmake.in wheel.cmake.in @ONLY)
file(GENERATE OUTPUT wheel.cmake INPUT ${PROJECT_BINARY_DIR}/wheel.cmake.in)
install(SCRIPT ${PROJECT_BINARY_DIR}/wheel.cmake)
