// Binary sparse coding.
#include "common.hpp"

namespace {

struct Atoms {
    Owned<qb_atoms, qb_atoms_free> handle;
    Size count, width;

    explicit Atoms(In<double> values) {
        expect(values, {ANY, ANY}, "the atoms");
        count = values.shape(0);
        width = values.shape(1);
        qb_atoms *atoms;
        call(qb_atoms_create, narrow(count), narrow(width), values.data(), &atoms);
        handle.reset(atoms);
    }

    Out<int8_t> encode(py::array given, double penalty, double effort, uint64_t seed,
                       int32_t threads) const {
        bool single = given.dtype().equal(py::dtype::of<float>());
        py::array values = single ? py::array(In<float>(given)) : py::array(In<double>(given));
        expect(values, {ANY, width}, "the signals");
        qb_signals signals = {values.shape(0), single ? QB_FLOAT32 : QB_FLOAT64, values.data(),
                              penalty, effort};
        qb_options options = interruptible(threads);
        options.seed = seed;
        Out<int8_t> codes({values.shape(0), count});
        call(qb_encode, handle.get(), &signals, &options, codes.mutable_data());
        return codes;
    }
};

} // namespace

void bind_coding(py::module_ &module) {
    module.attr("MAX_ATOMS") = QB_MAX_ATOMS;
    py::class_<Atoms>(module, "Atoms").def(py::init<In<double>>()).def("encode", &Atoms::encode);
}
