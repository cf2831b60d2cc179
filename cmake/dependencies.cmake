# Every library comes from the distribution; packages.txt names them.
set(NPUSCOPE_UNPACK MISSING CACHE STRING
  "When to unpack Debian's or Ubuntu's libraries into the build folder: MISSING, ALWAYS or NEVER")
include(cmake/unpack.cmake)

file(STRINGS cmake/packages.txt library_packages REGEX "^library ")
list(TRANSFORM library_packages REPLACE "^library " "")
# A header of each package, to tell whether it is installed.
set(library_headers CLI/App.hpp fmt/core.h hwy/highway.h protozero/pbf_reader.hpp simdjson.h sqlite3.h
  oneapi/tbb.h xlsxwriter.h yaml-cpp/yaml.h tsl/robin_map.h zlib.h)

set(missing_headers "")
foreach(header ${library_headers})
  unset(found)
  find_file(found ${header} NO_CACHE)
  if(NOT found)
    list(APPEND missing_headers ${header})
  endif()
endforeach()

# Debian's own Python comes without its headers.
if(SKBUILD AND NOT EXISTS "${Python_INCLUDE_DIR}/Python.h")
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(python_name python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  list(APPEND missing_headers Python.h)
  list(APPEND library_packages lib${python_name}-dev)
  set(Python_INCLUDE_DIR ${NPUSCOPE_UNPACKED}/usr/include/${python_name} CACHE PATH "" FORCE)
endif()

find_program(NPUSCOPE_APT_GET apt-get)
if(NPUSCOPE_APT_GET)
  list(JOIN library_packages " " names)
  set(NPUSCOPE_INSTALL_ADVICE "Install the libraries with:\n  apt-get install ${names}")
else()
  set(NPUSCOPE_INSTALL_ADVICE "Install the libraries; on Fedora or openEuler with:
  dnf install cli11-devel fmt-devel highway-devel protozero-devel simdjson-devel sqlite-devel tbb-devel \
libxlsxwriter-devel yaml-cpp-devel robin-map-devel zlib-devel python3-devel")
endif()

if(missing_headers OR NPUSCOPE_UNPACK STREQUAL "ALWAYS")
  if(NOT NPUSCOPE_APT_GET OR NPUSCOPE_UNPACK STREQUAL "NEVER")
    list(JOIN missing_headers ", " names)
    message(FATAL_ERROR "Not found: ${names}. ${NPUSCOPE_INSTALL_ADVICE}")
  endif()
  unpack_packages(${library_packages})
  list(PREPEND CMAKE_PREFIX_PATH ${NPUSCOPE_UNPACKED}/usr)
  include_directories(SYSTEM ${NPUSCOPE_UNPACKED}/usr/include)
  # Unlike a run path, an old-style rpath also finds the libraries that those libraries need.
  add_link_options(-Wl,--disable-new-dtags)
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(TBB REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(ZLIB REQUIRED)

# These ship no CMake package, or one that points at programs which are packaged apart.
foreach(name xlsxwriter yaml-cpp)
  find_library(NPUSCOPE_${name}_LIBRARY ${name} REQUIRED)
  list(APPEND NPUSCOPE_LIBRARIES ${NPUSCOPE_${name}_LIBRARY})
endforeach()
list(APPEND NPUSCOPE_LIBRARIES
  fmt::fmt simdjson::simdjson SQLite::SQLite3 TBB::tbb tsl::robin_map ZLIB::ZLIB)
