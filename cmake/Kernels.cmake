# Compiles the microkernels once per instruction set, each into a namespace of its own.
# kernels/cpu/isa.cpp asks the processor for the same features.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(SHOHIN_ISAS sse4 avx2 avx512)
  set(SHOHIN_FLAGS_sse4 -msse4.2)
  set(SHOHIN_FLAGS_avx2 -mavx2 -mfma -mbmi -mbmi2 -mf16c)
  set(SHOHIN_FLAGS_avx512 ${SHOHIN_FLAGS_avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(SHOHIN_ISAS neon)
  # This turns off Highway's own dispatch, which compiles NEON for the AES extension that a Raspberry Pi 4 lacks.
  set(SHOHIN_FLAGS_neon -DTOOLCHAIN_MISS_SYS_AUXV_H)
else()
  message(FATAL_ERROR "Shohin has kernels for x86-64 and aarch64, not for ${CMAKE_SYSTEM_PROCESSOR}")
endif()

function(shohin_add_microkernels target)
  foreach(isa IN LISTS SHOHIN_ISAS)
    set(objects ${target}_${isa})
    add_library(${objects} OBJECT ${ARGN})
    target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_include_directories(${objects} SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
    target_compile_options(${objects} PRIVATE ${SHOHIN_FLAGS_${isa}} -fno-exceptions -ffunction-sections -fno-tree-vectorize
                           $<$<CONFIG:Release>:-fno-asynchronous-unwind-tables>)
    # Highway would otherwise want AES, which no kernel uses, before it picks a target.
    target_compile_definitions(${objects} PRIVATE SHOHIN_ISA=${isa} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES)
    # Its assertions call into its library, which nothing links.
    target_compile_definitions(${objects} PRIVATE $<$<NOT:$<CONFIG:Release>>:HWY_IS_DEBUG_BUILD=0>)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endforeach()
endfunction()
