// Totals of a fitted scorecard.
#include "training.hpp"

namespace {

using Tests = std::tuple<In<int32_t>, In<double>, In<uint8_t>, In<int64_t>, In<uint8_t>>;
using Rules = std::tuple<In<int32_t>, In<int32_t>, In<int32_t>>;

qb_scorecard scorecard_of(const Tests &tests, const Rules &rules) {
    auto &[columns, bounds, missing, set_starts, sets] = tests;
    auto &[starts, listed, points] = rules;
    expect(bounds, {columns.size(), 2}, "bounds");
    expect(missing, {columns.size()}, "missing");
    expect(set_starts, {columns.size() + 1}, "the starts of the sets");
    expect(sets, {set_starts.at(columns.size())}, "sets");
    expect(points, {ANY, ANY}, "points");
    expect(starts, {points.shape(0) + 1}, "the starts of the rules");
    expect(listed, {starts.at(points.shape(0))}, "the listed tests");
    return {{narrow(columns.size()), columns.data(), bounds.data(), missing.data(),
             set_starts.data(), sets.data()},
            narrow(points.shape(0)),
            narrow(points.shape(1)),
            starts.data(),
            listed.data(),
            points.data()};
}

Out<int32_t> predict(const Table &table, Tests tests, Rules rules, int32_t threads) {
    qb_table view = table.view();
    qb_scorecard scorecard = scorecard_of(tests, rules);
    Out<int32_t> found({table.num_rows, Size(scorecard.num_outputs)});
    call(qb_predict, &view, &scorecard, threads, found.mutable_data());
    return found;
}

Out<int32_t> predict_rows(py::array values, In<int32_t> indices, In<int64_t> starts, Size width,
                          In<int32_t> picked, Tests tests, Rules rules, int32_t threads) {
    expect(values, {indices.size()}, "the sparse values");
    Size num_rows = starts.size() - 1;
    if (num_rows < 0 || starts.data()[num_rows] > indices.size())
        throw py::value_error("the sparse matrix's index pointers are corrupt");
    qb_sparse_rows rows = {num_rows,      narrow(width),    starts.data(),    indices.data(),
                           values.data(), dtype_of(values), values.strides(0)};
    qb_scorecard scorecard = scorecard_of(tests, rules);
    Out<int32_t> found({num_rows, Size(scorecard.num_outputs)});
    call(qb_predict_rows, &rows, narrow(picked.size()), picked.data(), &scorecard, threads,
         found.mutable_data());
    return found;
}

} // namespace

void bind_prediction(py::module_ &module) {
    module.def("predict", predict);
    module.def("predict_rows", predict_rows);
}
