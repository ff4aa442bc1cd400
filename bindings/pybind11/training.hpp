// What the bindings of the training steps share.
#pragma once

#include "common.hpp"
#include "qboost_training.h"

inline qb_dtype dtype_of(const py::array &array) {
    const py::dtype known[] = {py::dtype::of<double>(),  py::dtype::of<float>(),
                               py::dtype::of<int64_t>(), py::dtype::of<int32_t>(),
                               py::dtype::of<int16_t>(), py::dtype::of<int8_t>(),
                               py::dtype::of<uint8_t>()};
    for (int k = 0; k <= QB_UINT8; k++)
        if (array.dtype().equal(known[k]))
            return qb_dtype(k);
    throw py::type_error("a table cannot hold " + std::string(py::str(array.dtype())));
}

// Views of arrays, which it keeps alive.
struct Table {
    Size num_rows;
    std::vector<qb_column> columns = {};
    std::vector<py::array> owners = {};

    void add_dense(py::array matrix, In<int64_t> picked) {
        expect(matrix, {num_rows, ANY}, "the matrix");
        qb_dtype dtype = dtype_of(matrix);
        for (Size k = 0; k < picked.size(); k++) {
            Size j = picked.data()[k];
            if (j < 0 || j >= matrix.shape(1))
                throw py::index_error("the matrix has no such column");
            const char *first = static_cast<const char *>(matrix.data()) + j * matrix.strides(1);
            columns.push_back({first, matrix.strides(0), dtype, -1, nullptr});
        }
        owners.push_back(matrix);
    }

    void add_sparse(py::array values, In<int32_t> rows, In<int64_t> starts) {
        expect(values, {rows.size()}, "the sparse values");
        qb_dtype dtype = dtype_of(values);
        for (Size j = 0; j + 1 < starts.size(); j++) {
            int64_t start = starts.data()[j], end = starts.data()[j + 1];
            if (start < 0 || end < start || end > rows.size())
                throw py::value_error("the sparse matrix's index pointers are corrupt");
            const char *first =
                static_cast<const char *>(values.data()) + start * values.strides(0);
            columns.push_back({first, values.strides(0), dtype, end - start, rows.data() + start});
        }
        owners.insert(owners.end(), {values, rows});
    }

    qb_table view() const { return {num_rows, narrow(columns.size()), columns.data()}; }
};

inline qb_edges edges_of(const In<int64_t> &offsets, const double *values) {
    expect(offsets, {ANY}, "offsets");
    if (offsets.size() < 2)
        throw py::value_error("the edges cover no column");
    return {narrow(offsets.size() - 1), offsets.data(), values};
}

inline Size num_bins(const In<int64_t> &offsets) {
    return offsets.at(offsets.size() - 1) + 2 * (offsets.size() - 1);
}

// Rules cross as their bytes, end to end.
inline qb_rules rules_of(std::string_view bytes, int32_t width) {
    size_t size = sizeof(qb_condition) * size_t(std::max(width, 1));
    if (bytes.size() % size)
        throw py::value_error("the rules are not whole");
    return {narrow(bytes.size() / size), width,
            reinterpret_cast<const qb_condition *>(bytes.data())};
}

struct Bins {
    Owned<qb_bins, qb_bins_free> handle;
    Size num_rows, size;
};

void bind_prediction(py::module_ &module);
void bind_rules(py::module_ &module);
