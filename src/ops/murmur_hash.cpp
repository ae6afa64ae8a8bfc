// MurmurHash3(x) is Austin Appleby's 32-bit hash of each element: of a number's bytes, or of a string's UTF-8.
#include <algorithm>
#include <bit>
#include <cstring>

#include "ops/registry.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

using enum ElementType;

uint32_t murmur_hash(std::string_view key, uint32_t hash) {
  for (size_t at = 0; at < key.size(); at += sizeof(uint32_t)) {
    const size_t length = std::min(key.size() - at, sizeof(uint32_t));
    uint32_t word = 0;
    std::memcpy(&word, key.data() + at, length);
    hash ^= std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593;
    if (length == sizeof(uint32_t)) hash = std::rotl(hash, 13) * 5 + 0xE6546B64;
  }
  hash ^= key.size();
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

void infer_murmur_hash(ShapeContext& context) {
  context.set_type(0, context.attributes.flag("positive", true) ? Uint32 : Int32);
  const ElementType type = context.type(0);
  require(type == String || type == Undefined || encoded_bits(type) >= 32,
          "it takes strings and numbers of 32 or 64 bits, not {}", type);
  infer_like_input(context);
}

Step prepare_murmur_hash(StepContext& context) {
  return [seed = static_cast<uint32_t>(context.attributes.integer("seed", 0)), type = context.input(0).type(),
          count = context.output().count()](const Operands& io) {
    const size_t size = element_size(type);
    for (size_t index = 0; index < count; ++index) {
      io.out<uint32_t>()[index] = murmur_hash(type == String ? string_of(io.in<StringHandle>(0)[index])
                                                             : std::string_view(io.in<char>(0) + index * size, size),
                                              seed);
    }
  };
}

constexpr OpDef kOps[] = {{.name = "MurmurHash3", .infer = infer_murmur_hash, .prepare = prepare_murmur_hash}};

}  // namespace

std::span<const OpDef> murmur_hash_ops() { return kOps; }

}  // namespace tenrec
