// The choice of a support from a pool of learners.
#include "training.hpp"

namespace {

qb_pool pool_of(const In<int64_t> &grams) {
    expect(grams, {ANY, ANY, ANY}, "grams");
    expect(grams, {ANY, std::max(grams.shape(2), Size(1)), grams.shape(1)}, "grams");
    qb_pool pool = {};
    pool.num_outputs = narrow(grams.shape(0)), pool.n = narrow(grams.shape(1) - 1);
    pool.grams = grams.data();
    return pool;
}

Out<bool> distinct_learners(In<int64_t> grams) {
    qb_pool pool = pool_of(grams);
    Out<bool> flags(pool.n);
    call(qb_distinct_learners, &pool, reinterpret_cast<uint8_t *>(flags.mutable_data()));
    return flags;
}

struct Selection {
    Owned<qb_selection, qb_selection_free> handle;
    Size outputs, n, bits = 0;

    Selection(In<int64_t> grams, In<int64_t> gradients, double unit, In<double> weights,
              double ridge, In<double> penalties, In<int8_t> signs, double damping,
              int32_t budget) {
        qb_pool pool = pool_of(grams);
        outputs = pool.num_outputs, n = pool.n;
        expect(gradients, {outputs, n + 1}, "gradients");
        expect(weights, {outputs, ANY}, "weights");
        expect(penalties, {n}, "penalties");
        expect(signs, {n}, "signs");
        pool.gradients = gradients.data(), pool.unit = unit, pool.ridge = ridge,
        pool.damping = damping;
        pool.num_members = narrow(weights.shape(1)), pool.weights = weights.data();
        pool.penalties = penalties.data(), pool.signs = signs.data();
        qb_selection *selection;
        call(qb_selection_create, &pool, budget, &selection);
        handle.reset(selection);
    }

    Out<double> qubo(int32_t window) {
        Size most = std::min(Size(std::max(window, 0)), 2 * n);
        std::vector<double> matrix(most * most + 1);
        int32_t size;
        call(qb_selection_qubo, handle.get(), window, matrix.data(), &size);
        bits = size;
        return Out<double>({bits, bits}, matrix.data());
    }

    double apply(In<int8_t> chosen) {
        expect(chosen, {bits}, "the solver's answer");
        double gain;
        call(qb_selection_apply, handle.get(), chosen.data(), &gain);
        return gain;
    }

    py::tuple support() const {
        std::vector<int32_t> learners(n + 1);
        std::vector<double> weights(outputs * n + 1);
        learners.resize(qb_selection_support(handle.get(), learners.data(), weights.data()));
        std::vector<Size> strides = {Size(sizeof(double)), outputs * Size(sizeof(double))};
        return py::make_tuple(
            learners, Out<double>({outputs, Size(learners.size())}, strides, weights.data()));
    }

    py::tuple model(In<int32_t> learners) const {
        Size count = learners.size();
        Out<double> hessians({outputs, count, count}), targets({outputs, count});
        call(qb_selection_model, handle.get(), narrow(count), learners.data(),
             hessians.mutable_data(), targets.mutable_data());
        return py::make_tuple(hessians, targets);
    }
};

} // namespace

void bind_selection(py::module_ &module) {
    module.def("distinct_learners", distinct_learners);
    py::class_<Selection>(module, "Selection")
        .def(py::init<In<int64_t>, In<int64_t>, double, In<double>, double, In<double>, In<int8_t>,
                      double, int32_t>())
        .def("qubo", &Selection::qubo)
        .def("apply", &Selection::apply)
        .def("support", &Selection::support)
        .def("model", &Selection::model);
}
