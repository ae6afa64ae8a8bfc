#include "onnx/read/other_formats.h"

#include <algorithm>
#include <string_view>

#include "base/error.h"

namespace tenrec {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view bytes;
  const char* format;
  const char* advice;
};

constexpr const char* kExport = "Export the model to ONNX";
constexpr const char* kCheckUrl = "Check the URL";

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs", "a Git LFS pointer", "Run `git lfs pull`, or download the file that it points to"},
    {0, "\x1F\x8B", "a gzip file", "Decompress it, or serve it with `Content-Encoding: gzip`"},
    {0, "GGUF", "a GGUF file", kExport},
    {0, "\x89HDF", "an HDF5 file, such as Keras saves", kExport},
    {0, "PK\x03\x04", "a zip archive, such as a PyTorch checkpoint or a MediaPipe .task bundle",
     "Unpack it, or export the model to ONNX"},
    {0, "\x80\x02", "a Python pickle, such as a PyTorch checkpoint", kExport},
    {0, "\x80\x04", "a Python pickle, such as a PyTorch checkpoint", kExport},
    {0, "\x80\x05", "a Python pickle, such as a PyTorch checkpoint", kExport},
};

// Its header's length, in eight bytes, can look like anything.
constexpr Signature kSafetensors{4, "\0\0\0\0{"sv, "a safetensors file, which has weights but no graph", kExport};

void refuse_if_signed(const ByteSource& file, std::string_view head, const Signature& signature) {
  if (head.size() > signature.offset && head.substr(signature.offset).starts_with(signature.bytes)) {
    fail(ErrorCode::InvalidModel, "{} is {}, not an ONNX model. {}", file.name, signature.format, signature.advice);
  }
}

}  // namespace

void refuse_other_formats(const ByteSource& file) {
  require(file.size > 0, "{} is empty", file.name);
  std::string head(static_cast<size_t>(std::min<uint64_t>(file.size, 512)), '\0');
  file.read(0, std::as_writable_bytes(std::span(head)));
  refuse_if_signed(file, head, kSafetensors);
  for (const Signature& signature : kSignatures) refuse_if_signed(file, head, signature);

  head.erase(0, head.find_first_not_of(" \t\r\n\xEF\xBB\xBF"));
  refuse_if_signed(file, head, {0, "<?xml", "an XML document", kCheckUrl});
  refuse_if_signed(file, head, {0, "<", "an HTML page", kCheckUrl});
  refuse_if_signed(file, head, {0, "{", "JSON", kCheckUrl});
  // Every writer starts with the IR version. Without it, "cut short" or "damaged" would mislead.
  std::byte first{};
  file.read(0, {&first, 1});
  require(first == std::byte{0x08}, "{} is not an ONNX model", file.name);
}

}  // namespace tenrec
