#pragma once

#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tensor/byte_source.h"

namespace tenrec {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Nothing if there is no such file.
inline std::optional<std::string> read_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr) return std::nullopt;
  std::fseek(file.get(), 0, SEEK_END);
  std::string bytes(static_cast<size_t>(std::ftell(file.get())), '\0');
  std::rewind(file.get());
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  return bytes;
}

inline void write_file(const std::string& path, std::string_view bytes) {
  const File file(std::fopen(path.c_str(), "wb"), std::fclose);
  if (file == nullptr || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size())
    throw std::runtime_error(path + " can't be written");
}

// `bytes` must outlive it.
inline std::shared_ptr<ByteSource> source_of(std::string_view bytes) {
  return std::make_shared<ByteSource>(
      "model.onnx", bytes.size(), [bytes](uint64_t offset, std::span<std::byte> target) {
        bytes.copy(reinterpret_cast<char*>(target.data()), target.size(), static_cast<size_t>(offset));
        return true;
      });
}

}  // namespace tenrec
