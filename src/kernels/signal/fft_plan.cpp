#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "base/checked.h"
#include "kernels/elementwise/convert.h"
#include "kernels/signal/fft.h"

namespace tenrec::kernels {
namespace {

// One complex element of doubles, of which the tables need a single lane.
struct Element {
  double re[2];
  double im[2];
};
static_assert(sizeof(Element) == Fft::kElementBytes);

bool has_small_factors(size_t length) {
  for (const size_t prime : {2, 3, 5}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

// exp(-2 pi i * power / order), exact at each quarter turn.
void write_root(uint64_t power, uint64_t order, double* pair) {
  const uint64_t quarters = power % order * 4;
  const double angle = std::numbers::pi / 2 * static_cast<double>(quarters % order) / static_cast<double>(order);
  pair[0] = std::cos(angle);
  pair[1] = -std::sin(angle);
  for (uint64_t turns = quarters / order; turns > 0; --turns) pair[0] = std::exchange(pair[1], -pair[0]);
}

void narrow(Buffer& table) {
  Buffer floats(table.size() / 2);
  convert(ElementType::Float64, table.data(), ElementType::Float32, floats.data(), table.size() / sizeof(double));
  table = std::move(floats);
}

}  // namespace

Buffer roots_of_unity(size_t count, size_t order, bool wide) {
  Buffer roots(checked_size(count, 2 * sizeof(double)));
  for (size_t power = 0; power < count; ++power) write_root(power, order, roots.as<double>() + 2 * power);
  if (!wide) narrow(roots);
  return roots;
}

Fft::Fft(size_t length, bool wide) : length_(length), padded_(length), wide_(wide) {
  checked_size(length, 4 * kElementBytes);
  if (has_small_factors(length)) {
    roots_ = roots_of_unity(length, length, wide);
    return;
  }
  for (padded_ = 2 * length - 1; !has_small_factors(padded_);) ++padded_;
  const Buffer work(checked_size(2, padded_, kElementBytes));
  auto* const data = work.as<Element>();
  std::memset(data, 0, padded_ * kElementBytes);
  chirp_ = Buffer(2 * length * sizeof(double));
  for (size_t index = 0; index < length; ++index) {
    double* const root = chirp_.as<double>() + 2 * index;
    write_root(uint64_t{index} * index, 2 * length, root);
    data[index] = data[(padded_ - index) % padded_] = {.re = {root[0]}, .im = {-root[1]}};
  }
  Fft padded(padded_, true);
  const auto* const bins = static_cast<const Element*>(padded.run(data, data + padded_));
  roots_ = std::move(padded.roots_);
  filter_ = Buffer(2 * padded_ * sizeof(double));
  for (size_t index = 0; index < padded_; ++index) {
    filter_.as<double>()[2 * index] = bins[index].re[0] / static_cast<double>(padded_);
    filter_.as<double>()[2 * index + 1] = bins[index].im[0] / static_cast<double>(padded_);
  }
  if (wide) return;
  for (Buffer* table : {&roots_, &chirp_, &filter_}) narrow(*table);
}

}  // namespace tenrec::kernels
