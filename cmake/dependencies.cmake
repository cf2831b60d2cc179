# Every library comes from the distribution; packages.txt names them.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(TBB REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(ZLIB REQUIRED)

# These ship no CMake package, or one that points at programs which are packaged apart.
foreach(name hwy xlsxwriter yaml-cpp zip)
  find_library(NPUSCOPE_${name}_LIBRARY ${name} REQUIRED)
  list(APPEND NPUSCOPE_LIBRARIES ${NPUSCOPE_${name}_LIBRARY})
endforeach()
list(APPEND NPUSCOPE_LIBRARIES
  fmt::fmt simdjson::simdjson SQLite::SQLite3 TBB::tbb tsl::robin_map ZLIB::ZLIB)
