# What a C program must add when it links the static runtime.
set(SHOHIN_RUNTIME_NEEDS stdc++ m ${OpenMP_CXX_LIB_NAMES})
# CUDA makes the runtime several times as large, so only a build of the runtime alone puts it in.
if(SHOHIN_CUDA AND SHOHIN_RUNTIME_ONLY)
  set(SHOHIN_RUNTIME_HAS_CUDA ON)
  list(APPEND SHOHIN_RUNTIME_NEEDS dl rt)
endif()

# Makes libshohin_rt.so and libshohin_rt.a from the object library `api` and what it uses of the archive `engine`.
#
# Both hold one prelinked object, whose only global symbols are the C API's. So even the static library cannot clash
# with a program's own copy of fmt, of nlohmann-json or of Shohin.
function(shohin_add_runtime api engine)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/shohin_rt.o)
  set(parts $<TARGET_OBJECTS:${api}>)
  if(SHOHIN_RUNTIME_HAS_CUDA)
    list(APPEND parts $<TARGET_OBJECTS:shohin_cuda> $<TARGET_FILE:CUDA::cudart_static>)
  endif()
  foreach(tool ld.bfd nm objcopy) # GNU's, even with Clang: LLVM's lack some of these options.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-prog-name=${tool} OUTPUT_VARIABLE ${tool}
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
  endforeach()
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${ld.bfd} -r --force-group-allocation -o ${object} ${parts} $<TARGET_FILE:${engine}>
    # GCC marks some symbols as unique, and only weak ones can be made local.
    COMMAND ${nm} --portability ${object} | awk "$2 == \"u\" { print $1 } END { print \"none\" }" > ${object}.unique
    COMMAND ${objcopy} --weaken-symbols=${object}.unique ${object}
    COMMAND ${objcopy} --wildcard --keep-global-symbol=shohin_* ${object}
    DEPENDS ${api} ${parts} ${engine}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(shohin_rt_prelinked DEPENDS ${object})
  configure_file(shohin/runtime/shohin.h ${PROJECT_BINARY_DIR}/include/shohin.h COPYONLY)

  add_library(shohin_rt SHARED ${object})
  set_target_properties(shohin_rt PROPERTIES EXPORT_NAME rt VERSION ${PROJECT_VERSION} SOVERSION 0)
  target_link_options(shohin_rt PRIVATE $<$<CONFIG:Release>:LINKER:--no-undefined> LINKER:--gc-sections)
  add_library(shohin::rt ALIAS shohin_rt)
  add_library(shohin_rt_static STATIC ${object})
  set_target_properties(shohin_rt_static PROPERTIES EXPORT_NAME rt_static)
  add_library(shohin::rt_static ALIAS shohin_rt_static)

  foreach(library shohin_rt shohin_rt_static)
    add_dependencies(${library} shohin_rt_prelinked)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME shohin_rt LINKER_LANGUAGE C
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
    target_link_libraries(${library} PRIVATE ${SHOHIN_RUNTIME_NEEDS})
    if(OpenMP_omp_LIBRARY) # Clang's is not where the linker looks.
      cmake_path(GET OpenMP_omp_LIBRARY PARENT_PATH folder)
      target_link_directories(${library} PUBLIC ${folder})
    endif()
  endforeach()
endfunction()
