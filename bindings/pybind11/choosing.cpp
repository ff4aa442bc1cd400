// A round's choice of points, and of the best link.
#include "common.hpp"
#include "qboost_training.h"

namespace {

qb_moments moments_of(const In<int64_t> &grams, bool one_sided) {
    expect(grams, {ANY, ANY, ANY}, "grams");
    expect(grams, {ANY, std::max(grams.shape(2), Size(1)), grams.shape(1)}, "grams");
    return {
        narrow(grams.shape(0)), narrow(grams.shape(1) - 1), grams.data(), nullptr, 1, one_sided};
}

Out<bool> distinct_learners(In<int64_t> grams, bool one_sided) {
    qb_moments moments = moments_of(grams, one_sided);
    Out<bool> flags(moments.n);
    call(qb_distinct_learners, &moments, reinterpret_cast<uint8_t *>(flags.mutable_data()));
    return flags;
}

// The arrays are copies, because a solver may keep them.
int solve_in_python(void *context, const qb_batch *batch, int8_t *states) {
    py::gil_scoped_acquire acquired;
    try {
        Size count = batch->count, n = batch->n;
        py::object linear = py::none();
        if (batch->linear)
            linear = Out<double>({count, n}, batch->linear);
        Out<bool> starts({count, n}, reinterpret_cast<const bool *>(batch->initial_states));
        In<int8_t> found((*static_cast<py::function *>(context))(
            Out<double>({count, n, n}, batch->matrices), linear, starts));
        expect(found, {count, n}, "the solver's answer");
        std::copy_n(found.data(), found.size(), states);
        return 0;
    } catch (py::error_already_set &error) {
        error.restore();
    } catch (const std::exception &error) {
        PyErr_SetString(PyExc_ValueError, error.what());
    }
    return 1;
}

py::array choose_points(std::tuple<In<int64_t>, In<int64_t>, double, bool> sums,
                        std::pair<In<int32_t>, In<double>> vote, std::pair<double, double> prices,
                        std::array<int32_t, 3> limits, py::function solve) {
    auto &[grams, gradients, unit, one_sided] = sums;
    auto &[points, links] = vote;
    auto [ridge, penalty] = prices;
    auto [budget, window, weight_bits] = limits;
    qb_moments moments = moments_of(grams, one_sided);
    Size outputs = moments.num_outputs;
    expect(gradients, {outputs, grams.shape(1)}, "gradients");
    expect(points, {outputs, ANY}, "points");
    expect(links, {outputs, 2}, "links");
    moments.gradients = gradients.data(), moments.unit = unit;
    qb_round round = {moments,       narrow(points.shape(1)),
                      points.data(), reinterpret_cast<const qb_link *>(links.data()),
                      ridge,         penalty,
                      budget,        window,
                      weight_bits,   solve_in_python,
                      &solve};
    std::vector<int32_t> candidates(QB_MAX_CANDIDATES * outputs * moments.n + 1);
    int32_t count;
    call(qb_choose_points, &round, candidates.data(), &count);
    return Out<int32_t>({Size(count), outputs, Size(moments.n)}, candidates.data());
}

// The learners in use, their points, the links, the loss, the errors and the squared weights.
py::tuple best_links(In<int32_t> candidates, std::vector<In<int64_t>> tallies, double unit,
                     double ridge, double penalty) {
    Size outputs = Size(tallies.size());
    expect(candidates, {ANY, outputs, ANY}, "candidates");
    Size count = candidates.shape(0), n = candidates.shape(2);
    auto all = candidates.unchecked<3>();
    std::vector<int32_t> own(count * n), best(outputs * n), used;
    Out<double> links({outputs, Size(2)});
    double loss = 0, errors = 0, squares = 0;
    for (Size o = 0; o < outputs; o++) {
        expect(tallies[o], {count, ANY, 2}, "tallies");
        expect(tallies[o], {count, tallies[o].shape(1) | 1, 2}, "tallies");
        for (Size k = 0; k < count * n; k++)
            own[k] = all(k / n, o, k % n);
        qb_tallied models = {narrow(count),     narrow(n),
                             own.data(),        narrow(tallies[o].shape(1) / 2),
                             tallies[o].data(), unit};
        qb_linked linked;
        call(qb_best_link, &models, ridge, penalty, &linked);
        if (linked.link.scale > 0)
            std::copy_n(own.data() + linked.model * n, n, best.data() + o * n);
        links.mutable_at(o, 0) = linked.link.scale, links.mutable_at(o, 1) = linked.link.intercept;
        loss += linked.loss, errors += linked.errors, squares += linked.squares;
    }
    for (Size i = 0; i < n; i++)
        for (Size o = 0; o < outputs && (used.empty() || used.back() != i); o++)
            if (best[o * n + i])
                used.push_back(int32_t(i));
    Size size = Size(used.size());
    Out<int32_t> points({outputs, size});
    for (Size k = 0; k < outputs * size; k++)
        points.mutable_data()[k] = best[k / size * n + used[k % size]];
    return py::make_tuple(used, points, links, loss, errors, squares);
}

} // namespace

void bind_choosing(py::module_ &module) {
    module.def("distinct_learners", distinct_learners);
    module.def("choose_points", choose_points);
    module.def("best_links", best_links);
}
