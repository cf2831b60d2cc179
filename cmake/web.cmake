# Embeds the report's sources in the program, as they are, so that building needs no Node.
# Included, it adds a build step; that step runs this file again as a script.
set(web "${CMAKE_CURRENT_LIST_DIR}/../web")
set(patterns "${web}/*.html" "${web}/*.css" "${web}/*.js" "${web}/charts/*.js" "${web}/views/*.js")

if(CMAKE_SCRIPT_MODE_FILE)
  file(GLOB paths RELATIVE "${web}" ${patterns})
  set(rows "")
  foreach(path IN LISTS paths)
    file(READ "${web}/${path}" text)
    string(APPEND rows "    {\"${path}\", R\"web(${text})web\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "#include \"report/web_files.h\"\n\n"
    "std::span<const npuscope::report::WebFile> npuscope::report::web_files() {\n"
    "  static constexpr WebFile kFiles[] = {\n${rows}  };\n  return kFiles;\n}\n")
else()
  file(GLOB web_sources CONFIGURE_DEPENDS ${patterns})
  set(embedded "${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp")
  add_custom_command(OUTPUT "${embedded}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${embedded}" -P "${CMAKE_CURRENT_LIST_FILE}"
    DEPENDS ${web_sources} "${CMAKE_CURRENT_LIST_FILE}"
    COMMENT "Embedding web/" VERBATIM)
  target_sources(npuscope_core PRIVATE "${embedded}")
endif()
