// The search for rules.
#include "training.hpp"

namespace {

using Coarse = std::tuple<In<int32_t>, In<uint8_t>, In<uint8_t>>;

qb_coarse_bins coarse_bins_of(const Coarse &arrays) {
    auto &[starts, first_codes, usual] = arrays;
    expect(starts, {usual.size() + 1}, "the starts of the coarse bins");
    expect(first_codes, {starts.at(usual.size())}, "the first codes");
    return {narrow(usual.size()), starts.data(), first_codes.data(), usual.data()};
}

struct Sample {
    Owned<qb_sample, qb_sample_free> handle;
    Coarse coarse;
    Size num_rows;

    Sample(const Bins &bins, Coarse arrays, In<int64_t> rows, In<int32_t> repeats)
        : coarse(arrays), num_rows(bins.num_rows) {
        expect(repeats, {rows.size()}, "repeats");
        qb_coarse_bins view = coarse_bins_of(coarse);
        qb_sample *sample;
        call(qb_sample_create, bins.handle.get(), &view, narrow(rows.size()), rows.data(),
             repeats.data(), &sample);
        handle.reset(sample);
    }

    Out<int64_t> histograms(py::bytes bytes, int32_t width, In<int32_t> pairs,
                            int32_t threads) const {
        expect(pairs, {ANY, num_rows, 2}, "pairs");
        qb_coarse_bins view = coarse_bins_of(coarse);
        qb_rules parents = rules_of(bytes, width);
        Out<int64_t> sums(
            {pairs.shape(0), Size(qb_parent_histograms_size(&view, &parents)), Size(2)});
        call(qb_parent_histograms, handle.get(), &parents, narrow(pairs.shape(0)), pairs.data(),
             threads, sums.mutable_data());
        return sums;
    }
};

// The penalties, in the order of qb_grammar.
using Penalties = std::array<double, 5>;
using Weighted = std::pair<py::bytes, In<double>>;

struct Grammar {
    In<int64_t> offsets;
    In<int32_t> categories, group_sizes;
    In<uint8_t> fine;
    In<int8_t> directions;
    py::bytes seen;
    int32_t width;
    qb_edges edges;

    Grammar(In<int64_t> offsets, In<int32_t> categories, In<int32_t> group_sizes, In<uint8_t> fine,
            In<int8_t> directions, py::bytes seen, int32_t width)
        : offsets(offsets), categories(categories), group_sizes(group_sizes), fine(fine),
          directions(directions), seen(seen), width(width), edges(edges_of(offsets, nullptr)) {
        expect(categories, {edges.num_columns}, "categories");
        expect(group_sizes, {num_bins(offsets)}, "the sizes of the groups");
        expect(fine, {num_bins(offsets)}, "the fine thresholds");
        expect(directions, {edges.num_columns}, "directions");
        if (rules_of(seen, 1).count != edges.num_columns)
            throw py::value_error("each column needs its seen codes");
    }

    qb_grammar view(Penalties own) const {
        return {&edges,
                categories.data(),
                group_sizes.data(),
                fine.data(),
                directions.data(),
                rules_of(seen, 1).conditions,
                own[0],
                own[1],
                own[2],
                own[3],
                own[4]};
    }

    py::tuple penalties(py::bytes bytes, Penalties own) const {
        qb_grammar grammar = view(own);
        qb_rules rules = rules_of(bytes, width);
        Out<double> found(rules.count);
        Out<int8_t> signs(rules.count);
        call(qb_rule_penalties, &grammar, &rules, found.mutable_data(), signs.mutable_data());
        return py::make_tuple(found, signs);
    }

    py::list propose(Penalties own, double unit, double ridge, In<int64_t> histograms,
                     Weighted members,
                     std::optional<std::tuple<Coarse, Weighted, In<int64_t>>> parents,
                     std::array<int32_t, 3> counts, int32_t threads) const {
        expect(histograms, {ANY, num_bins(offsets), 2}, "histograms");
        Size outputs = histograms.shape(0);
        qb_grammar grammar = view(own);
        qb_coarse_bins coarse;
        qb_rule_search search = {&grammar,
                                 narrow(outputs),
                                 unit,
                                 ridge,
                                 histograms.data(),
                                 rules_of(members.first, width),
                                 members.second.data(),
                                 &coarse,
                                 {},
                                 nullptr,
                                 nullptr,
                                 counts[0],
                                 counts[1],
                                 counts[2]};
        expect(members.second, {outputs, search.members.count}, "the members' weights");
        if (parents) {
            auto &[arrays, rules, sums] = *parents;
            coarse = coarse_bins_of(arrays);
            search.parents = rules_of(rules.first, width);
            expect(rules.second, {outputs, search.parents.count}, "the parents' weights");
            expect(sums, {outputs, qb_parent_histograms_size(&coarse, &search.parents), 2},
                   "the parents' histograms");
            search.parent_weights = rules.second.data(), search.parent_histograms = sums.data();
        }
        std::vector<qb_condition> found((size_t(counts[0]) + counts[1] + counts[2]) * width + 1);
        int32_t count;
        call(qb_propose_rules, &search, threads, found.data(), &count);
        py::list rules(count);
        for (int32_t k = 0; k < count; k++)
            rules[k] = py::bytes(reinterpret_cast<const char *>(&found[size_t(k) * width]),
                                 width * sizeof(qb_condition));
        return rules;
    }
};

} // namespace

void bind_rules(py::module_ &module) {
    py::class_<Sample>(module, "Sample")
        .def(py::init<const Bins &, Coarse, In<int64_t>, In<int32_t>>(), py::keep_alive<1, 2>())
        .def("histograms", &Sample::histograms);
    py::class_<Grammar>(module, "Grammar")
        .def(py::init<In<int64_t>, In<int32_t>, In<int32_t>, In<uint8_t>, In<int8_t>, py::bytes,
                      int32_t>())
        .def("penalties", &Grammar::penalties)
        .def("propose", &Grammar::propose);
}
