#include "kernels/elementwise/chain.h"

#include "kernels/padded.h"

namespace tenrec::kernels::padded {
namespace {

using Kind = ChainStep::Kind;
using enum ElementType;

ChainStep binary(BinaryOp op, uint8_t a, uint8_t b) {
  return {.kind = Kind::Binary, .binary = op, .a = a, .b = b, .c = b};
}
ChainStep unary(UnaryOp op, uint8_t a) { return {.unary = {op}, .a = a, .b = a, .c = a}; }

// `shape` with the axes whose bit is clear set to 1.
Ints masked(Ints shape, unsigned bits) {
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = (bits >> axis & 1) != 0 ? shape[axis] : 1;
  return shape;
}

// Computes (|b| - a) * -b + (|b| - a), which reuses a result and has steps that read `b` alone.
void check_chain(const Ints& shape, const Ints& a_shape, const Ints& b_shape, bool in_place = false) {
  const ChainStep steps[] = {unary(UnaryOp::Abs, 1), binary(BinaryOp::Sub, 2, 0), unary(UnaryOp::Neg, 1),
                             binary(BinaryOp::Mul, 3, 4), binary(BinaryOp::Add, 5, 3)};
  const Chain chain(steps, shape, {{{a_shape, sizeof(float)}, {b_shape, sizeof(float)}}});
  Padded<float> a = random_values(checked_size(a_shape));
  Padded<float> b = random_values(checked_size(b_shape));
  const std::vector<size_t> from_a = broadcast_sources(a_shape, shape);
  const std::vector<size_t> from_b = broadcast_sources(b_shape, shape);
  std::vector<double> expected;
  for (size_t index = 0; index < from_a.size(); ++index) {
    expected.push_back((std::abs(b[from_b[index]]) - a[from_a[index]]) * (1 - b[from_b[index]]));
  }
  Padded<float> separate(expected.size());
  Padded<float>& y = in_place ? a : separate;
  Padded<std::byte> scratch(chain.scratch_bytes());
  const std::byte* inputs[] = {a.bytes(), b.bytes()};
  chain.run(inputs, y.data(), scratch.bytes());
  check_close(y.values(), expected);
  scratch.values();
}

TEST_CASE("a chain is right for every way that two inputs can broadcast") {
  for (const Ints& shape : {Ints{2, 3, 4, 5}, Ints{3, 70, 9, 2}, Ints{2, 2, 3, 1030}, Ints{2, 3, 37, 33}}) {
    for (unsigned a = 0; a < 16; ++a) {
      for (unsigned b = 0; b < 16; ++b) check_chain(masked(shape, a | b), masked(shape, a), masked(shape, b));
    }
  }
}

TEST_CASE("a chain may overwrite an input, whatever the length of the rows") {
  for (int64_t length = 1; length <= 40; ++length) {
    check_chain({67, length}, {67, length}, {length}, true);
    check_chain({67, length}, {67, length}, {67, 1}, true);
    check_chain({length}, {length}, {}, true);
  }
}

TEST_CASE("a chain takes scalars and empty tensors") {
  check_chain({}, {}, {});
  check_chain({0, 3}, {0, 1}, {3});
}

ChainStep conversion(ElementType from, ElementType to, uint8_t a, float scale, float zero_point) {
  return {
      to == Float32 ? Kind::Dequantize : Kind::Quantize, {}, {.alpha = scale, .beta = zero_point}, a, a, a, from, to};
}

TEST_CASE("a chain compares, chooses and casts, into rows with gaps between them") {
  const ChainStep steps[] = {{.kind = Kind::Cast, .from = Uint8},
                             {.kind = Kind::Binary, .binary = BinaryOp::Less, .a = 3, .b = 1, .c = 1, .to = Bool},
                             {Kind::Binary, BinaryOp::Xor, {}, 4, 2, 2, Bool, Bool},
                             {.kind = Kind::Where, .a = 5, .b = 3, .c = 1, .from = Bool}};
  for (const int64_t length : {1, 3, 16, 37, 5000}) {
    const Ints shape{length > 100 ? 3 : 300, length};
    const Ints row{length};
    const Ints column{shape[0], 1};
    const Chain chain(steps, shape, {{{shape, 1}, {row, sizeof(float)}, {column, 1}}});
    Padded<uint8_t> x = random_values<uint8_t>(checked_size(shape), 0, 255);
    Padded<float> bounds = random_values(checked_size(row), 0, 255);
    Padded<uint8_t> flips = random_values<uint8_t>(checked_size(column), 0, 1);
    const size_t stride = bounds.size() + 2;
    Padded<float> y = random_values(flips.size() * stride);
    std::vector<float> expected = y.values();
    for (size_t index = 0; index < x.size(); ++index) {
      const float value = x[index];
      const float bound = bounds[index % bounds.size()];
      const size_t line = index / bounds.size();
      expected[line * stride + index % bounds.size()] = (value < bound) != (flips[line] != 0) ? value : bound;
    }
    Padded<std::byte> scratch(chain.scratch_bytes());
    const std::byte* inputs[] = {x.bytes(), bounds.bytes(), flips.bytes()};
    chain.run(inputs, y.data(), scratch.bytes(), stride);
    CHECK(y.values() == expected);
    scratch.values();
  }
}

TEST_CASE("a chain goes from bytes to bytes, and rounds on the way") {
  const ChainStep steps[] = {
      conversion(Uint8, Float32, 0, 0.5, 100), binary(BinaryOp::Add, 2, 1), conversion(Float32, Int8, 3, 0.75, -3),
      conversion(Int8, Float32, 4, 0.75, -3),  binary(BinaryOp::Add, 5, 2), conversion(Float32, Uint8, 6, 0.5, 128)};
  for (int64_t length = 1; length <= 40; ++length) {
    const Ints shape{67, length};
    const Ints row{length};
    const Chain chain(steps, shape, {{{shape, 1}, {row, sizeof(float)}}});
    Padded<uint8_t> x = random_values<uint8_t>(checked_size(shape), 0, 255);
    Padded<float> shifts = random_values(checked_size(row), -60, 60);
    std::vector<uint8_t> expected;
    for (size_t index = 0; index < x.size(); ++index) {
      const double real = (x[index] - 100) * 0.5;
      const double whole = std::clamp(std::nearbyint((real + shifts[index % shifts.size()]) / 0.75), -125.0, 130.0);
      expected.push_back(static_cast<uint8_t>(std::clamp(std::nearbyint((whole * 0.75 + real) * 2) + 128, 0.0, 255.0)));
    }
    Padded<std::byte> scratch(chain.scratch_bytes());
    const std::byte* inputs[] = {x.bytes(), shifts.bytes()};
    chain.run(inputs, x.data(), scratch.bytes());
    CHECK(x.values() == expected);
    scratch.values();
  }
}

TEST_CASE("bytes are looked up in place, whatever their number") {
  Padded<uint8_t> table = random_values<uint8_t>(256, 0, 254);
  for (size_t count = 0; count <= 20; ++count) {
    Padded<uint8_t> x = random_values<uint8_t>(count, 0, 255);
    std::vector<uint8_t> expected = x.values();
    for (uint8_t& value : expected) value = table[value];
    look_up_bytes(table.data(), x.data(), x.data(), count);
    CHECK(x.values() == expected);
  }
}

TEST_CASE("threads each expand inputs in scratch of their own") {
  products::with_three_threads([] { check_chain({4, 1000, 9}, {4, 1, 9}, {1000, 1}); });
}

}  // namespace
}  // namespace tenrec::kernels::padded
