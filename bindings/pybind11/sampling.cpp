// Descent, random states, rotors and matching. A problem arrives as the arrays of its terms.
#include "common.hpp"
#include "qboost_sampling.h"

namespace {

using Terms = std::tuple<In<double>, In<int32_t>, In<int32_t>, In<double>>;

template <class Function, class... Arguments>
void call_on(Function function, const Terms &terms, bool spin, Arguments... arguments) {
    const auto &[linear, rows, columns, values] = terms;
    expect(rows, {values.size()}, "rows");
    expect(columns, {values.size()}, "columns");
    call(function, spin ? QB_SPIN : QB_BINARY, narrow(linear.size()), linear.data(), values.size(),
         rows.data(), columns.data(), values.data(), arguments...);
}

Owned<qb_problem, qb_problem_free> problem_of(const Terms &terms, bool spin) {
    qb_problem *problem;
    call_on(qb_problem_from_terms, terms, spin, 0.0, &problem);
    return Owned<qb_problem, qb_problem_free>(problem);
}

template <class T> Out<T> copy_of_rows(const In<T> &rows, Size n, const char *name) {
    expect(rows, {ANY, n}, name);
    return Out<T>({rows.shape(0), n}, rows.data());
}

py::tuple steepest_descent(Terms terms, bool spin, In<int8_t> initial, int32_t threads) {
    Out<int8_t> states = copy_of_rows(initial, std::get<0>(terms).size(), "initial_states");
    Out<int64_t> steps(states.shape(0));
    qb_options options = interruptible(threads);
    call(qb_steepest_descent, problem_of(terms, spin).get(), &options, states.shape(0),
         states.mutable_data(), steps.mutable_data());
    return py::make_tuple(states, steps);
}

py::tuple unpack_states(Terms terms, bool spin, In<uint64_t> words, Size count) {
    Size n = std::get<0>(terms).size();
    Out<int8_t> states({count, n});
    Out<double> energies(count);
    expect(words, {(count + 63) / 64, n}, "words");
    call_on(qb_unpack_states, terms, spin, count, words.data(), states.mutable_data(),
            energies.mutable_data());
    return py::make_tuple(states, energies);
}

py::tuple anneal_rotors(Terms terms, In<uint8_t> initial, int64_t first_read, In<double> betas,
                        In<double> drivers, In<double> transverse, int64_t sweeps_per_step,
                        qb_rotor_move move, bool random_order, int64_t snapshot_interval,
                        uint64_t seed, int32_t threads) {
    Size n = std::get<0>(terms).size();
    expect(drivers, {betas.size()}, "Hd_field");
    expect(transverse, {n}, "trans_fields");
    Out<uint8_t> angles = copy_of_rows(initial, n, "initial_states");
    Size reads = angles.shape(0);
    Out<double> energies(reads);
    Out<uint8_t> snapshots(
        {reads, Size(snapshot_interval > 0 ? betas.size() / snapshot_interval : 0), n});
    qb_rotor_schedule schedule = {betas.size(),   sweeps_per_step,   betas.data(),
                                  drivers.data(), transverse.data(), move,
                                  random_order,   snapshot_interval};
    qb_options options = interruptible(threads);
    options.seed = seed;
    call(qb_anneal_rotors, problem_of(terms, true).get(), &schedule, &options, first_read, reads,
         angles.mutable_data(), energies.mutable_data(), snapshots.mutable_data());
    return py::make_tuple(angles, energies, snapshots);
}

Out<bool> perfect_matching(Size num_vertices, In<int32_t> ends, In<double> weights) {
    expect(ends, {weights.size(), 2}, "ends");
    Out<bool> matched(weights.size());
    qb_options options = interruptible(1);
    call(qb_perfect_matching, narrow(num_vertices), narrow(weights.size()), ends.data(),
         weights.data(), &options, reinterpret_cast<uint8_t *>(matched.mutable_data()));
    return matched;
}

} // namespace

void bind_sampling(py::module_ &module) {
    py::enum_<qb_rotor_move>(module, "RotorMove")
        .value("UNIFORM", QB_ROTOR_UNIFORM)
        .value("NEARBY", QB_ROTOR_NEARBY)
        .value("FLIP", QB_ROTOR_FLIP)
        .value("GIBBS", QB_ROTOR_GIBBS);
    module.def("steepest_descent", steepest_descent);
    module.def("unpack_states", unpack_states);
    module.def("anneal_rotors", anneal_rotors, "terms"_a, "initial"_a, "first_read"_a, "betas"_a,
               "drivers"_a, "transverse"_a, "sweeps_per_step"_a, "move"_a, "random_order"_a,
               "snapshot_interval"_a, "seed"_a, "threads"_a);
    module.def("perfect_matching", perfect_matching);
}
