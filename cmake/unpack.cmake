# Fetches Debian or Ubuntu packages into the build folder. It needs no root, and installs nothing.
set(NPUSCOPE_UNPACKED ${PROJECT_BINARY_DIR}/unpacked)

# The compiler brings these, and a second copy would clash with it.
set(toolchain_packages "^(libc6|libc-dev|libgcc|libstdc|libatomic|libpython3\\.[0-9]+(-stdlib)?$)")

function(run_apt program output)
  # Lists of our own, because a fresh container has none and the system's need root to update.
  set(state ${NPUSCOPE_UNPACKED}/apt)
  file(MAKE_DIRECTORY ${state}/lists/partial ${state}/cache/archives/partial ${state}/packages)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${program} -o Dir::State::Lists=${state}/lists
      -o Dir::Cache=${state}/cache -o Dir::Cache::pkgcache=pkgcache.bin -o Debug::NoLocking=1 ${ARGN}
    WORKING_DIRECTORY ${state}/packages
    RESULT_VARIABLE status OUTPUT_VARIABLE text ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    list(JOIN ARGN " " arguments)
    message(FATAL_ERROR "${program} ${arguments} failed:\n${complaint}\n${NPUSCOPE_INSTALL_ADVICE}")
  endif()
  set(${output} "${text}" PARENT_SCOPE)
endfunction()

# Unpacks the given packages and the libraries that they depend on, under ${NPUSCOPE_UNPACKED}.
function(unpack_packages)
  set(stamp ${NPUSCOPE_UNPACKED}/packages.txt)
  if(EXISTS ${stamp})
    file(READ ${stamp} unpacked)
    if(unpacked STREQUAL "${ARGN}")
      return()
    endif()
  endif()
  list(JOIN ARGN " " names)
  message(STATUS "Unpacking into the build folder: ${names}")
  run_apt(apt-get ignored update)

  set(packages "")
  set(newcomers ${ARGN})
  while(newcomers)
    list(APPEND packages ${newcomers})
    run_apt(apt-cache text depends --important ${newcomers})
    string(REGEX MATCHALL "Depends: z?lib[^\n]+" newcomers "${text}")
    list(TRANSFORM newcomers REPLACE "Depends: " "")
    list(FILTER newcomers EXCLUDE REGEX "${toolchain_packages}")
    list(REMOVE_DUPLICATES newcomers)
    list(REMOVE_ITEM newcomers ${packages})
  endwhile()
  run_apt(apt-get ignored download ${packages})

  file(GLOB archives ${NPUSCOPE_UNPACKED}/apt/packages/*.deb)
  foreach(archive ${archives})
    execute_process(COMMAND dpkg-deb -x ${archive} ${NPUSCOPE_UNPACKED} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  file(REMOVE_RECURSE ${NPUSCOPE_UNPACKED}/apt)

  # Older packages put libraries in /lib, and link to them from /usr/lib by an absolute path.
  set(folder lib/${CMAKE_LIBRARY_ARCHITECTURE})
  file(GLOB libraries ${NPUSCOPE_UNPACKED}/${folder}/*.so*)
  file(COPY ${libraries} DESTINATION ${NPUSCOPE_UNPACKED}/usr/${folder})
  file(GLOB links ${NPUSCOPE_UNPACKED}/usr/${folder}/*.so)
  foreach(link ${links})
    if(IS_SYMLINK ${link})
      file(READ_SYMLINK ${link} target)
      cmake_path(GET target FILENAME target)
      file(CREATE_LINK ${target} ${link} SYMBOLIC)
    endif()
  endforeach()
  file(WRITE ${stamp} "${ARGN}")
endfunction()
