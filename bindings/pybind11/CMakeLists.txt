find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS module.cpp selection.cpp coding.cpp detection.cpp
                    prediction.cpp rules.cpp sampling.cpp solving.cpp training.cpp)
target_compile_features(_core PRIVATE cxx_std_17)
target_link_libraries(_core PRIVATE qboost)
install(TARGETS _core LIBRARY DESTINATION pyqboost COMPONENT python)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/julia/src DESTINATION pyqboost/julia COMPONENT python)
install(FILES ${PROJECT_SOURCE_DIR}/julia/Project.toml DESTINATION pyqboost/julia COMPONENT python)
