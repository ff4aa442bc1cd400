// Array types, shape checks, and the call that releases the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <string>

#include "qboost.h"

namespace py = pybind11;
using namespace py::literals;

template <class T> using In = py::array_t<T, py::array::c_style | py::array::forcecast>;
template <class T> using Out = py::array_t<T>;
using Size = py::ssize_t;

constexpr Size ANY = -1;

inline void expect(const py::array &array, std::initializer_list<Size> shape, const char *name) {
    bool fits = array.ndim() == Size(shape.size());
    for (Size axis = 0; fits && axis < array.ndim(); axis++)
        fits = shape.begin()[axis] == ANY || shape.begin()[axis] == array.shape(axis);
    if (!fits)
        throw py::value_error(std::string(name) + " has the wrong shape, " +
                              std::string(py::str(array.attr("shape"))));
}

inline int32_t narrow(Size size) {
    if (size > INT32_MAX)
        throw py::value_error("a size is past the limit of 2**31 - 1");
    return int32_t(size);
}

// Calls a library function without the GIL, and raises its error.
template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    qb_error error;
    qb_status status;
    {
        py::gil_scoped_release released;
        status = function(arguments..., &error);
    }
    if (status == QB_OK)
        return;
    // After an interrupt, the signal handler's own exception is already set.
    if (status != QB_INTERRUPTED)
        PyErr_SetString(status == QB_NO_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                        error.message);
    throw py::error_already_set();
}

template <class T, void (*Free)(T *)> struct Freer {
    void operator()(T *handle) const { Free(handle); }
};
template <class T, void (*Free)(T *)> using Owned = std::unique_ptr<T, Freer<T, Free>>;

// A poll function, through which Ctrl-C ends a call.
inline int check_signals(void *) {
    py::gil_scoped_acquire acquired;
    return PyErr_CheckSignals() != 0;
}

inline qb_options interruptible(int32_t threads) {
    qb_options options;
    qb_options_defaults(&options, QB_TABU);
    options.num_threads = threads;
    options.poll = check_signals;
    return options;
}

void bind_selection(py::module_ &module);
void bind_coding(py::module_ &module);
void bind_detection(py::module_ &module);
void bind_sampling(py::module_ &module);
void bind_solving(py::module_ &module);
void bind_training(py::module_ &module);
