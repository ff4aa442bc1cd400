find_package(Threads REQUIRED)

function(qboost_compile target)
  target_include_directories(${target} PRIVATE include private src)
  target_compile_definitions(${target} PRIVATE QB_VERSION="${PROJECT_VERSION}")
  # Fused multiply-adds would round differently from one instruction set to the next.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()

file(GLOB kernels CONFIGURE_DEPENDS src/kernels/*.c)
file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
list(REMOVE_ITEM sources ${kernels})

# The Python extension carries its own copy.
if(SKBUILD)
  add_library(qboost STATIC ${sources})
else()
  add_library(qboost SHARED ${sources})
endif()
qboost_compile(qboost)
target_include_directories(qboost INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                            $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/private>)
add_library(qboost::qboost ALIAS qboost)
target_link_libraries(qboost PRIVATE Threads::Threads m)

# Only the kernels get instruction-set flags, so the library loads on any processor.
set(targets baseline)
set(avx2_flags -mavx2 -mfma -mbmi -mbmi2)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" QBOOST_X86_64)
if(QBOOST_X86_64)
  list(APPEND targets avx2 avx512)
endif()
foreach(target IN LISTS targets)
  add_library(kernels_${target} OBJECT ${kernels})
  qboost_compile(kernels_${target})
  target_compile_definitions(kernels_${target} PRIVATE QB_TARGET=${target})
  target_compile_options(kernels_${target} PRIVATE ${${target}_flags})
  target_sources(qboost PRIVATE $<TARGET_OBJECTS:kernels_${target}>)
endforeach()

if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
