// Channels, rectangles and scanning. A rectangle is a row of integers, and a view is a tuple.
#include "common.hpp"
#include "qboost_detection.h"

namespace {

using View = std::tuple<double, double, double, int32_t, int32_t, int32_t>;
using Stage = std::tuple<int32_t, int32_t, float>;

constexpr Size RECORD = sizeof(qb_rectangle) / sizeof(int32_t);

template <class Struct, class Tuple> Struct struct_of(const Tuple &fields) {
    return std::apply([](auto... field) { return Struct{field...}; }, fields);
}

qb_image image_of(const In<float> &pixels) {
    expect(pixels, {ANY, ANY}, "the image");
    return {narrow(pixels.shape(0)), narrow(pixels.shape(1)), pixels.data()};
}

const qb_rectangle *rectangles_of(const In<int32_t> &records, Size count = ANY) {
    expect(records, {count, RECORD}, "the rectangles");
    return reinterpret_cast<const qb_rectangle *>(records.data());
}

Out<uint8_t> channels(In<float> pixels, View fields) {
    qb_image image = image_of(pixels);
    auto view = struct_of<qb_view>(fields);
    Out<uint8_t> found({Size(QB_CHANNELS), Size(view.rows), Size(view.columns)});
    call(qb_channels, &image, &view, found.mutable_data());
    return found;
}

struct Windows {
    Owned<qb_windows, qb_windows_free> handle;
    Size count;

    explicit Windows(In<uint8_t> values) {
        expect(values, {ANY, QB_CHANNELS, ANY, ANY}, "the channels");
        count = values.shape(0);
        qb_windows *windows;
        call(qb_windows_create, count, narrow(values.shape(2)), narrow(values.shape(3)),
             values.data(), &windows);
        handle.reset(windows);
    }

    py::tuple fit(In<int32_t> records, In<float> masses, int32_t threads) const {
        rectangles_of(records);
        expect(masses, {count}, "masses");
        Out<int32_t> fitted({records.shape(0), RECORD}, records.data());
        Out<float> histograms({records.shape(0), Size(QB_BINS), Size(2)});
        call(qb_fit_rectangles, handle.get(), masses.data(), narrow(records.shape(0)),
             reinterpret_cast<qb_rectangle *>(fitted.mutable_data()), threads,
             histograms.mutable_data());
        return py::make_tuple(fitted, histograms);
    }

    Out<uint8_t> bins(In<int32_t> records, int32_t threads) const {
        const qb_rectangle *rectangles = rectangles_of(records);
        Out<uint8_t> found({records.shape(0), count});
        call(qb_bin_rectangles, handle.get(), narrow(records.shape(0)), rectangles, threads,
             found.mutable_data());
        return found;
    }
};

Out<double> detect(std::pair<int32_t, int32_t> shape, std::vector<Stage> stage_fields,
                   In<int32_t> records, In<float> pixels, std::vector<View> view_fields,
                   double threshold, double overlap, int32_t threads) {
    std::vector<qb_stage> stages;
    std::vector<qb_view> views;
    Size total = 0;
    for (const Stage &fields : stage_fields)
        total += std::max(stages.emplace_back(struct_of<qb_stage>(fields)).count, 0);
    for (const View &fields : view_fields)
        views.push_back(struct_of<qb_view>(fields));
    qb_cascade cascade = {shape.first, shape.second, narrow(stages.size()), stages.data(),
                          rectangles_of(records, total)};
    qb_image image = image_of(pixels);
    qb_scan scan = {narrow(views.size()), views.data(), threshold, overlap};
    qb_options options = interruptible(threads);
    qb_box *found;
    int64_t count;
    call(qb_detect, &cascade, &image, &scan, &options, &found, &count);
    Owned<qb_box, qb_boxes_free> boxes(found);
    return Out<double>({Size(count), Size(5)}, reinterpret_cast<double *>(found));
}

} // namespace

void bind_detection(py::module_ &module) {
    module.attr("BINS") = QB_BINS;
    module.attr("CHANNELS") = QB_CHANNELS;
    module.attr("MAX_CELLS") = QB_MAX_CELLS;
    module.attr("MAX_PIXELS") = QB_MAX_PIXELS;
    module.attr("MAX_TILES") = QB_MAX_TILES;
    module.def("channels", channels);
    module.def("detect", detect);
    py::class_<Windows>(module, "Windows")
        .def(py::init<In<uint8_t>>())
        .def("fit", &Windows::fit)
        .def("bins", &Windows::bins);
}
