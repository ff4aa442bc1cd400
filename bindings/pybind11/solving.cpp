// Problems and solvers.
#include "common.hpp"

namespace {

struct Problem {
    Owned<qb_problem, qb_problem_free> handle;

    Size n() const { return qb_problem_num_variables(handle.get()); }
};

qb_vartype vartype_of(bool spin) {
    return spin ? QB_SPIN : QB_BINARY;
}

template <class Function, class... Arguments>
Problem construct(Function function, Arguments... arguments) {
    qb_problem *problem;
    call(function, arguments..., &problem);
    return {decltype(Problem::handle)(problem)};
}

Problem from_dense(In<double> matrix, double offset, bool spin) {
    expect(matrix, {ANY, ANY}, "the matrix");
    expect(matrix, {matrix.shape(0), matrix.shape(0)}, "the matrix");
    return construct(qb_problem_from_dense, vartype_of(spin), narrow(matrix.shape(0)),
                     matrix.data(), offset);
}

Problem from_terms(In<double> linear, In<int32_t> rows, In<int32_t> columns, In<double> values,
                   double offset, bool spin) {
    expect(linear, {ANY}, "linear");
    expect(values, {ANY}, "values");
    expect(rows, {values.size()}, "rows");
    expect(columns, {values.size()}, "columns");
    return construct(qb_problem_from_terms, vartype_of(spin), narrow(linear.size()), linear.data(),
                     values.size(), rows.data(), columns.data(), values.data(), offset);
}

py::tuple terms(const Problem &problem) {
    Size count = qb_problem_num_couplings(problem.handle.get());
    Out<double> linear(problem.n()), values(count);
    Out<int32_t> rows(count), columns(count);
    qb_problem_terms(problem.handle.get(), linear.mutable_data(), rows.mutable_data(),
                     columns.mutable_data(), values.mutable_data());
    return py::make_tuple(linear, rows, columns, values);
}

Out<double> energies(const Problem &problem, In<int8_t> states) {
    expect(states, {ANY, problem.n()}, "states");
    Out<double> found(states.shape(0));
    call(qb_problem_energies, problem.handle.get(), states.shape(0), states.data(),
         found.mutable_data());
    return found;
}

// Holds the arrays that the C options point to.
struct Options : qb_options {
    std::optional<In<double>> schedule, field_schedule;
    std::optional<In<int32_t>> order;
    bool find_marginals = false;

    void link(Size n) {
        if (schedule) {
            expect(*schedule, {ANY}, "the schedule");
            num_steps = schedule->size();
            betas = schedule->data();
        }
        if (field_schedule) {
            expect(*field_schedule, {num_steps}, "the schedule of fields");
            fields = field_schedule->data();
        }
        if (order) {
            expect(*order, {n}, "elimination_order");
            elimination_order = order->data();
        }
    }

    explicit Options(qb_method chosen) {
        qb_options_defaults(this, chosen);
        poll = check_signals;
    }
};

// Python's side of the C callbacks. An exception ends the search, and is handed back with its
// states.
struct Hooks {
    py::object on_poll, on_improvement, raised;
    Size n;

    template <class Work> int guarded(Work work) {
        py::gil_scoped_acquire acquired;
        try {
            return !raised.is_none() || work();
        } catch (py::error_already_set &error) {
            raised = error.value();
            if (error.trace())
                PyException_SetTraceback(raised.ptr(), error.trace().ptr());
            return 1;
        }
    }

    static int poll(void *context) {
        Hooks &self = *static_cast<Hooks *>(context);
        return self.guarded([&] {
            if (PyErr_CheckSignals())
                throw py::error_already_set();
            if (!self.on_poll.is_none())
                self.on_poll();
            return false;
        });
    }

    static int improved(void *context, const int8_t *state, double energy) {
        Hooks &self = *static_cast<Hooks *>(context);
        return self.guarded([&] {
            return bool(py::bool_(self.on_improvement(Out<int8_t>(self.n, state), energy)));
        });
    }
};

// An interrupted search still has states, so it is no error here.
qb_status solve_or_stop(const qb_problem *problem, const qb_options *options, int8_t *states,
                        double *energies, qb_outcome *outcome, qb_error *error) {
    qb_status status = qb_solve(problem, options, states, energies, outcome, error);
    return status == QB_INTERRUPTED ? QB_OK : status;
}

py::tuple solve(const Problem &problem, Options options, std::optional<In<int8_t>> initial,
                py::object on_poll, py::object on_improvement) {
    Hooks hooks{on_poll, on_improvement, py::none(), problem.n()};
    options.poll = Hooks::poll;
    options.on_improvement = on_improvement.is_none() ? nullptr : Hooks::improved;
    options.poll_context = options.improvement_context = &hooks;
    if (initial) {
        expect(*initial, {ANY, problem.n()}, "initial_states");
        options.num_initial_states = narrow(initial->shape(0));
        options.initial_states = initial->data();
    }
    Size reads = std::max(options.num_reads, 0);
    Out<int8_t> states({reads, problem.n()});
    Out<double> found(reads);
    options.link(problem.n());
    std::optional<Out<double>> marginals;
    if (options.find_marginals)
        options.marginals =
            marginals.emplace(problem.n() + qb_problem_num_couplings(problem.handle.get()))
                .mutable_data();
    py::object restarts = py::none();
    if (options.method == QB_TABU) {
        Out<int64_t> counts(reads);
        options.restart_counts = counts.mutable_data();
        restarts = counts;
    }
    qb_outcome outcome;
    call(solve_or_stop, problem.handle.get(), &options, states.mutable_data(), found.mutable_data(),
         &outcome);
    auto written = [&](py::object rows) -> py::object {
        return outcome.num_reads == reads || rows.is_none()
                   ? rows
                   : py::object(rows[py::slice(0, outcome.num_reads, 1)]);
    };
    return py::make_tuple(written(states), written(found), outcome, marginals, written(restarts),
                          hooks.raised);
}

py::tuple solve_batch(In<double> matrices, std::optional<In<double>> linear, Options options,
                      std::optional<In<int8_t>> initial) {
    bool shared = matrices.ndim() == 2 && linear;
    Size n = matrices.ndim() ? matrices.shape(matrices.ndim() - 1) : 0;
    shared ? expect(matrices, {n, n}, "the matrix") : expect(matrices, {ANY, n, n}, "matrices");
    if (linear)
        expect(*linear, {shared ? ANY : matrices.shape(0), n}, "linear");
    Size count = shared ? linear->shape(0) : matrices.shape(0);
    if (initial)
        expect(*initial, {count, n}, "initial_states");
    options.link(n);
    qb_batch batch = {count,
                      narrow(n),
                      shared,
                      matrices.data(),
                      linear ? linear->data() : nullptr,
                      initial ? initial->data() : nullptr};
    Out<int8_t> states({count, n});
    Out<double> found(count);
    call(qb_solve_batch, &batch, &options, states.mutable_data(), found.mutable_data());
    return py::make_tuple(states, found);
}

} // namespace

void bind_solving(py::module_ &module) {
    py::class_<Problem>(module, "Problem")
        .def_static("from_dense", from_dense)
        .def_static("from_terms", from_terms)
        .def_property_readonly("num_variables", &Problem::n)
        .def_property_readonly("offset",
                               [](const Problem &p) { return qb_problem_offset(p.handle.get()); })
        .def_property_readonly(
            "spin", [](const Problem &p) { return qb_problem_vartype(p.handle.get()) == QB_SPIN; })
        .def("convert",
             [](const Problem &p, bool spin) {
                 return construct(qb_problem_convert, p.handle.get(), vartype_of(spin));
             })
        .def("terms", terms)
        .def("energies", energies);

    py::enum_<qb_method>(module, "Method")
        .value("TABU", QB_TABU)
        .value("ANNEAL", QB_ANNEAL)
        .value("PATH_INTEGRAL", QB_PATH_INTEGRAL)
        .value("TREE_LOWEST", QB_TREE_LOWEST)
        .value("TREE_SAMPLE", QB_TREE_SAMPLE)
        .value("BRANCH", QB_BRANCH)
        .value("EXACT", QB_EXACT)
        .value("AUTO", QB_AUTO);

#define RESULT(name) def_readonly(#name, &qb_outcome::name)
    py::class_<qb_outcome>(module, "Outcome")
        .RESULT(timed_out)
        .RESULT(proven)
        .RESULT(width)
        .RESULT(num_slices)
        .RESULT(transverse_field)
        .RESULT(log_partition)
        .RESULT(num_nodes)
        .RESULT(effort)
        .RESULT(num_presolved)
        .def_property_readonly("beta_range", [](const qb_outcome &o) {
            return std::array{o.beta_range[0], o.beta_range[1]};
        });

#define FIELD(name) def_readwrite(#name, &Options::name)
    py::class_<Options>(module, "Options")
        .def(py::init<qb_method>())
        .FIELD(num_reads)
        .FIELD(num_threads)
        .FIELD(seed)
        .FIELD(time_limit)
        .FIELD(target_energy)
        .FIELD(tenure)
        .FIELD(num_restarts)
        .FIELD(patience)
        .FIELD(read_timeout)
        .FIELD(num_steps)
        .FIELD(sweeps_per_step)
        .FIELD(heat_bath)
        .FIELD(num_slices)
        .FIELD(transverse_field)
        .FIELD(beta)
        .FIELD(max_memory)
        .FIELD(max_nodes)
        .FIELD(effort)
        .FIELD(read_target)
        .FIELD(schedule)
        .FIELD(field_schedule)
        .FIELD(order)
        .FIELD(find_marginals);

    module.def("solve", solve);
    module.def("solve_batch", solve_batch);
}
