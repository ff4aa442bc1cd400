// Tables, bins, sums over rows and losses.
#include "training.hpp"

namespace {

py::tuple find_edges(const Table &table, In<int64_t> sampled, std::optional<In<double>> ranges,
                     In<int32_t> categories, int32_t max_bins, int32_t threads) {
    qb_table view = table.view();
    expect(categories, {view.num_columns}, "categories");
    if (ranges)
        expect(*ranges, {view.num_columns, 2}, "ranges");
    qb_sampling sampling = {sampled.size(), sampled.data(), ranges ? ranges->data() : nullptr,
                            categories.data(), max_bins};
    qb_edges *found;
    call(qb_edges_find, &view, &sampling, threads, &found);
    Owned<qb_edges, qb_edges_free> edges(found);
    return py::make_tuple(Out<int64_t>(view.num_columns + 1, edges->offsets),
                          Out<double>(edges->offsets[view.num_columns], edges->values));
}

Bins make_bins(const Table &table, In<int64_t> offsets, In<double> values, int32_t threads) {
    qb_table view = table.view();
    qb_edges edges = edges_of(offsets, values.data());
    expect(values, {offsets.at(edges.num_columns)}, "the edges");
    qb_bins *bins;
    call(qb_bins_create, &view, &edges, threads, &bins);
    return {Owned<qb_bins, qb_bins_free>(bins), table.num_rows, num_bins(offsets)};
}

Out<int64_t> histograms(const Bins &bins, In<int32_t> pairs, int32_t threads) {
    expect(pairs, {ANY, bins.num_rows, 2}, "pairs");
    Out<int64_t> sums({pairs.shape(0), bins.size, Size(2)});
    for (Size o = 0; o < pairs.shape(0); o++)
        call(qb_histogram, bins.handle.get(), pairs.data(o), threads, sums.mutable_data(o));
    return sums;
}

Out<int8_t> look_up(const Bins &bins, In<int32_t> columns, In<int8_t> tables, int32_t threads) {
    expect(tables, {columns.size(), QB_CODES}, "tables");
    qb_lookups lookups = {narrow(columns.size()), columns.data(), tables.data()};
    Out<int8_t> votes({columns.size(), bins.num_rows});
    call(qb_look_up_votes, bins.handle.get(), &lookups, threads, votes.mutable_data());
    return votes;
}

struct Votes {
    qb_votes view;
    py::object owner;

    static Votes stored(In<int8_t> votes, int32_t largest) {
        expect(votes, {ANY, ANY}, "votes");
        return {{narrow(votes.shape(0)), votes.shape(1), largest, votes.data(), nullptr, {}},
                votes};
    }

    static Votes of_rules(const Bins &bins, py::bytes bytes, int32_t width) {
        qb_rules rules = rules_of(bytes, width);
        return {{rules.count, bins.num_rows, 1, nullptr, bins.handle.get(), rules}, bytes};
    }

    py::tuple gram(In<int32_t> pairs, int32_t threads) const {
        expect(pairs, {view.num_rows, 2}, "pairs");
        Size size = view.num_learners + Size(1);
        Out<int64_t> matrix({size, size}), gradient(size);
        call(qb_gram, &view, pairs.data(), threads, matrix.mutable_data(), gradient.mutable_data());
        return py::make_tuple(matrix, gradient);
    }

    Out<int32_t> totals(In<int32_t> points, int32_t threads) const {
        expect(points, {view.num_learners}, "points");
        Out<int32_t> found(view.num_rows);
        call(qb_totals, &view, points.data(), threads, found.mutable_data());
        return found;
    }

    Out<int64_t> score_histograms(In<int32_t> points, In<int32_t> pairs, int32_t threads) const {
        expect(points, {ANY, view.num_learners}, "points");
        expect(pairs, {view.num_rows, 2}, "pairs");
        Size max_total = 0;
        for (const int32_t *own = points.data(); own < points.data() + points.size();) {
            Size sum = 0;
            for (Size i = 0; i < points.shape(1); i++)
                sum += std::abs(Size(*own++));
            max_total = std::max(max_total, sum * view.largest);
        }
        Out<int64_t> found({points.shape(0), 2 * max_total + 1, Size(2)});
        call(qb_score_histograms, &view, narrow(points.shape(0)), points.data(), narrow(max_total),
             pairs.data(), threads, found.mutable_data());
        return found;
    }
};

void write_gradients(int loss, std::array<double, 5> at, In<int32_t> totals, In<int32_t> targets,
                     int32_t threads, py::array_t<int32_t, py::array::c_style> gradients) {
    expect(targets, {totals.size(), 2}, "targets");
    expect(gradients, {totals.size(), 2}, "gradients");
    qb_expansion expansion = {qb_loss(loss), at[0], at[1], at[2], at[3], at[4]};
    call(qb_gradients, &expansion, totals.size(), totals.data(), targets.data(), threads,
         gradients.mutable_data());
}

py::tuple fit_scale(int loss, In<int64_t> histogram, double unit, double ridge, double guess) {
    expect(histogram, {ANY, 2}, "the histogram");
    expect(histogram, {histogram.shape(0) | 1, 2}, "the histogram");
    qb_scaling own;
    call(qb_fit_scale, qb_loss(loss), narrow(histogram.shape(0) / 2), histogram.data(), unit, ridge,
         guess, &own);
    return py::make_tuple(own.scale, own.intercept, own.loss, own.hessian, own.squares, own.errors);
}

} // namespace

void bind_training(py::module_ &module) {
    module.attr("CODES") = QB_CODES;
    module.attr("MAX_CONDITIONS") = QB_MAX_CONDITIONS;
    module.attr("MAX_EDGES") = QB_MAX_EDGES;
    module.attr("MAX_VOTE") = QB_MAX_VOTE;
    module.attr("MAX_WEIGHT") = QB_MAX_WEIGHT;
    module.attr("LOGISTIC") = int(QB_LOGISTIC);
    module.attr("SQUARED") = int(QB_SQUARED);
    module.attr("POISSON") = int(QB_POISSON);
    py::class_<Table>(module, "Table")
        .def(py::init<Size>())
        .def_readonly("num_rows", &Table::num_rows)
        .def("add_dense", &Table::add_dense)
        .def("add_sparse", &Table::add_sparse);
    py::class_<Bins>(module, "Bins")
        .def(py::init(&make_bins))
        .def_readonly("num_rows", &Bins::num_rows)
        .def("histograms", histograms)
        .def("look_up", look_up);
    py::class_<Votes>(module, "Votes")
        .def_static("stored", Votes::stored)
        .def_static("of_rules", Votes::of_rules, py::keep_alive<0, 1>())
        .def("gram", &Votes::gram)
        .def("totals", &Votes::totals)
        .def("score_histograms", &Votes::score_histograms);
    module.def("find_edges", find_edges);
    module.def("write_gradients", write_gradients);
    module.def("fit_scale", fit_scale);
    bind_prediction(module);
    bind_rules(module);
}
