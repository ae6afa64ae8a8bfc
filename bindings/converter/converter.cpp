// The converter: a module of its own that shows a TFLite or .ort file as ONNX. web/formats/converter.ts is its other
// side.
#include <emscripten/bind.h>

#include "base/buffer.h"
#include "bindings/conversions.h"
#include "formats/convert/conversion.h"

namespace tenrec::bindings {
namespace {

class Converter {
 public:
  val convert(const val& source) {
    return guarded([&] {
      files_ = convert_to_onnx(to_file(source));
      return array_of(files_, [](const std::shared_ptr<ByteSource>& file) {
        val described = val::object();
        described.set("name", file->name);
        described.set("size", static_cast<double>(file->size));
        return described;
      });
    });
  }

  // The bytes hold until the next call.
  val read(unsigned file, double offset, unsigned size) {
    return guarded([&] {
      if (piece_.size() < size) piece_ = Buffer(size);
      files_[file]->read(static_cast<uint64_t>(offset), {piece_.data(), size});
      return val(emscripten::typed_memory_view(size, piece_.as<uint8_t>()));
    });
  }

 private:
  std::vector<std::shared_ptr<ByteSource>> files_;
  Buffer piece_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(converter) {
  emscripten::class_<Converter>("Converter")
      .constructor<>()
      .function("convert", &Converter::convert)
      .function("read", &Converter::read);
}

}  // namespace tenrec::bindings
