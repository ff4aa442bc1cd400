// Tables, bins and the training kernels.
#include "common.hpp"
#include "qboost_training.h"

namespace {

qb_dtype dtype_of(const py::array &array) {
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

qb_edges edges_of(const In<int64_t> &offsets, const double *values) {
    expect(offsets, {ANY}, "offsets");
    if (offsets.size() < 2)
        throw py::value_error("the edges cover no column");
    return {narrow(offsets.size() - 1), offsets.data(), values};
}

Size num_bins(const In<int64_t> &offsets) {
    return offsets.at(offsets.size() - 1) + 2 * (offsets.size() - 1);
}

py::tuple find_edges(const Table &table, In<int64_t> sampled, int32_t max_bins,
                     In<int32_t> categories, int32_t threads) {
    qb_table view = table.view();
    expect(categories, {view.num_columns}, "categories");
    qb_edges *found;
    call(qb_edges_find, &view, sampled.size(), sampled.data(), max_bins, categories.data(), threads,
         &found);
    Owned<qb_edges, qb_edges_free> edges(found);
    return py::make_tuple(Out<int64_t>(view.num_columns + 1, edges->offsets),
                          Out<double>(edges->offsets[view.num_columns], edges->values));
}

qb_learners learners_of(const In<int32_t> &columns, const In<int8_t> &tables) {
    expect(tables, {columns.size(), QB_CODES}, "tables");
    return {narrow(columns.size()), columns.data(), tables.data()};
}

struct Bins {
    Owned<qb_bins, qb_bins_free> handle;
    Size num_rows, size;

    Bins(const Table &table, In<int64_t> offsets, In<double> values, int32_t threads) {
        qb_table view = table.view();
        qb_edges edges = edges_of(offsets, values.data());
        expect(values, {offsets.at(edges.num_columns)}, "the edges");
        qb_bins *bins;
        call(qb_bins_create, &view, &edges, threads, &bins);
        handle.reset(bins);
        num_rows = table.num_rows;
        size = num_bins(offsets);
    }

    Out<int64_t> histograms(In<int32_t> pairs, int32_t threads) const {
        expect(pairs, {ANY, num_rows, 2}, "pairs");
        Out<int64_t> sums({pairs.shape(0), size, Size(2)});
        for (Size o = 0; o < pairs.shape(0); o++)
            call(qb_histogram, handle.get(), pairs.data(o), threads, sums.mutable_data(o));
        return sums;
    }

    // The result lies in `room`, if that is large enough.
    Out<int8_t> votes(In<int32_t> columns, In<int8_t> tables, Out<int8_t> room,
                      int32_t threads) const {
        qb_learners learners = learners_of(columns, tables);
        std::vector<Size> shape = {columns.size(), num_rows};
        bool fits = room.size() > shape[0] * shape[1] && room.flags() & py::array::c_style;
        auto cast = fits ? Out<int8_t>(shape, room.mutable_data(), room) : Out<int8_t>(shape);
        call(qb_cast_votes, handle.get(), &learners, threads, cast.mutable_data());
        return cast;
    }
};

qb_votes votes_of(const In<int8_t> &votes, int32_t largest) {
    expect(votes, {ANY, ANY}, "votes");
    return {narrow(votes.shape(0)), votes.shape(1), largest, votes.data()};
}

py::tuple gram(In<int8_t> votes, int32_t largest, In<int32_t> pairs, int32_t threads) {
    qb_votes view = votes_of(votes, largest);
    expect(pairs, {view.num_rows, 2}, "pairs");
    Size size = view.num_learners + Size(1);
    Out<int64_t> matrix({size, size}), gradient(size);
    call(qb_gram, &view, pairs.data(), threads, matrix.mutable_data(), gradient.mutable_data());
    return py::make_tuple(matrix, gradient);
}

Out<int32_t> totals(In<int8_t> votes, int32_t largest, In<int32_t> points, int32_t threads) {
    qb_votes view = votes_of(votes, largest);
    expect(points, {view.num_learners}, "points");
    Out<int32_t> found(view.num_rows);
    call(qb_totals, &view, points.data(), threads, found.mutable_data());
    return found;
}

Out<int64_t> tally(In<int8_t> votes, int32_t largest, In<int32_t> points, In<int32_t> pairs,
                   int32_t threads) {
    qb_votes view = votes_of(votes, largest);
    expect(points, {ANY, view.num_learners}, "points");
    expect(pairs, {view.num_rows, 2}, "pairs");
    Size reach = 0;
    for (const int32_t *own = points.data(); own < points.data() + points.size();) {
        Size sum = 0;
        for (Size i = 0; i < points.shape(1); i++)
            sum += std::abs(Size(*own++));
        reach = std::max(reach, sum * largest);
    }
    Out<int64_t> tallies({points.shape(0), 2 * reach + 1, Size(2)});
    call(qb_tally, &view, narrow(points.shape(0)), points.data(), narrow(reach), pairs.data(),
         threads, tallies.mutable_data());
    return tallies;
}

// Writes the pairs, and returns the sum of their curvatures.
int64_t newton_pairs(In<int32_t> totals, In<int32_t> masses, std::pair<double, double> link,
                     double step, double unit, int32_t threads,
                     py::array_t<int32_t, py::array::c_style> pairs) {
    Size rows = totals.size();
    expect(masses, {rows, 2}, "masses");
    expect(pairs, {rows, 2}, "pairs");
    int32_t *written = pairs.mutable_data();
    call(qb_newton_pairs, rows, totals.data(), masses.data(), qb_link{link.first, link.second},
         step, unit, threads, written);
    int64_t curvature = 0;
    for (Size row = 0; row < rows; row++)
        curvature += written[2 * row + 1];
    return curvature;
}

py::tuple fit_links(In<int64_t> tallies, double unit, In<double> ridges) {
    expect(tallies, {ridges.size(), ANY, 2}, "tallies");
    expect(tallies, {ANY, tallies.shape(1) | 1, 2}, "tallies");
    Out<double> links({ridges.size(), Size(2)}), losses(ridges.size());
    call(qb_fit_links, narrow(ridges.size()), narrow(tallies.shape(1) / 2), tallies.data(), unit,
         ridges.data(), reinterpret_cast<qb_link *>(links.mutable_data()), losses.mutable_data());
    return py::make_tuple(links, losses);
}

py::tuple propose_stumps(In<int64_t> offsets, In<int32_t> categories, In<int64_t> histograms,
                         double unit, double ridge, In<int32_t> columns, In<int8_t> tables,
                         In<double> weights, int32_t count, int32_t threads) {
    qb_edges edges = edges_of(offsets, nullptr);
    expect(categories, {edges.num_columns}, "categories");
    expect(histograms, {ANY, num_bins(offsets), 2}, "histograms");
    expect(weights, {histograms.shape(0), columns.size()}, "weights");
    qb_stump_search search = {&edges,
                              categories.data(),
                              narrow(histograms.shape(0)),
                              histograms.data(),
                              unit,
                              ridge,
                              learners_of(columns, tables),
                              weights.data()};
    Out<int32_t> found_columns(count + columns.size());
    Out<int8_t> found_tables({count + columns.size(), Size(QB_CODES)});
    int32_t found;
    call(qb_propose_stumps, &search, count, threads, found_columns.mutable_data(),
         found_tables.mutable_data(), &found);
    py::slice written(0, found, 1);
    return py::make_tuple(found_columns[written], found_tables[written]);
}

qb_steps steps_of(const In<int32_t> &columns, const In<double> &thresholds,
                  const In<int32_t> &points) {
    expect(thresholds, {columns.size()}, "thresholds");
    expect(points, {columns.size(), ANY}, "points");
    return {narrow(columns.size()), narrow(points.shape(1)), columns.data(), thresholds.data(),
            points.data()};
}

Out<int32_t> predict(const Table &table, In<int32_t> columns, In<double> thresholds,
                     In<int32_t> points, int32_t threads) {
    qb_table view = table.view();
    qb_steps steps = steps_of(columns, thresholds, points);
    Out<int32_t> found({table.num_rows, points.shape(1)});
    call(qb_predict, &view, &steps, threads, found.mutable_data());
    return found;
}

Out<int32_t> predict_rows(py::array values, In<int32_t> indices, In<int64_t> starts, Size width,
                          In<int32_t> picked, In<int32_t> columns, In<double> thresholds,
                          In<int32_t> points, int32_t threads) {
    expect(values, {indices.size()}, "the sparse values");
    Size num_rows = starts.size() - 1;
    if (num_rows < 0 || starts.data()[num_rows] > indices.size())
        throw py::value_error("the sparse matrix's index pointers are corrupt");
    qb_sparse_rows rows = {num_rows,      narrow(width),    starts.data(),    indices.data(),
                           values.data(), dtype_of(values), values.strides(0)};
    qb_steps steps = steps_of(columns, thresholds, points);
    Out<int32_t> found({num_rows, points.shape(1)});
    call(qb_predict_rows, &rows, narrow(picked.size()), picked.data(), &steps, threads,
         found.mutable_data());
    return found;
}

} // namespace

void bind_training(py::module_ &module) {
    module.attr("CODES") = QB_CODES;
    module.attr("RISING") = QB_RISING;
    module.attr("FALLING") = QB_FALLING;
    module.attr("MAX_EDGES") = QB_MAX_EDGES;
    module.attr("MAX_VOTE") = QB_MAX_VOTE;
    module.attr("MAX_WEIGHT") = QB_MAX_WEIGHT;
    py::class_<Table>(module, "Table")
        .def(py::init<Size>())
        .def_readonly("num_rows", &Table::num_rows)
        .def("add_dense", &Table::add_dense)
        .def("add_sparse", &Table::add_sparse);
    py::class_<Bins>(module, "Bins")
        .def(py::init<const Table &, In<int64_t>, In<double>, int32_t>())
        .def("histograms", &Bins::histograms)
        .def("votes", &Bins::votes);
    module.def("find_edges", find_edges);
    module.def("gram", gram);
    module.def("totals", totals);
    module.def("tally", tally);
    module.def("newton_pairs", newton_pairs);
    module.def("fit_links", fit_links);
    module.def("propose_stumps", propose_stumps);
    module.def("predict", predict);
    module.def("predict_rows", predict_rows);
}
