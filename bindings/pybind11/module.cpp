#include "common.hpp"

PYBIND11_MODULE(_core, module) {
    module.doc() = "libqboost on NumPy arrays. qboost.h describes each function.";
    module.def("isa", [] {
        const char *name;
        call(qb_isa, &name);
        return name;
    });
    module.def("available_isas", [] {
        py::list names;
        for (int32_t index = 0; qb_isa_available(index); index++)
            names.append(qb_isa_available(index));
        return names;
    });
    bind_selection(module);
    bind_coding(module);
    bind_detection(module);
    bind_sampling(module);
    bind_solving(module);
    bind_training(module);
}
