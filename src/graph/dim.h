#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/small_vector.h"

namespace tenrec {

// A dimension, or any integer that shapes are computed from: a number plus a polynomial in symbols. Polynomials are
// kept in normal form and interned, so `==` is cheap and means "provably equal". `!=` therefore means only "not known
// to be equal"; `conflicts` is the test for an error. Arithmetic on plain numbers is checked, and touches no table.
class Dim {
 public:
  Dim() = default;
  Dim(int64_t number) : number_(number) {}

  // Equal to every other symbol of that name.
  static Dim symbol(std::string_view name);
  // A size equal to nothing but itself. The name is for people; without one, it prints as "?".
  static Dim unknown(std::string_view name = {});
  // Like `unknown`, but perhaps negative.
  static Dim unknown_integer();

  bool is_number() const { return polynomial_ == 0; }
  // Only for a number.
  int64_t number() const { return number_; }
  // Whether it is made of numbers and names alone.
  bool is_named() const;
  // Empty for a sum or a product, and for a size that has none.
  std::string_view name() const;
  bool is_nonnegative() const;
  // Whether it grows with the sizes that it is made of, as `height - 2` does and `-height` doesn't.
  bool is_increasing() const;

  // Equal just for equal dimensions.
  std::array<int64_t, 2> identity() const { return {number_, polynomial_}; }

  // Whether people would write the two alike, though their symbols may differ.
  bool reads_like(Dim other) const;

  friend bool operator==(const Dim&, const Dim&) = default;
  friend bool conflicts(Dim a, Dim b) { return a.polynomial_ == b.polynomial_ && a.number_ != b.number_; }

 private:
  friend struct DimAlgebra;

  int64_t number_ = 0;
  uint32_t polynomial_ = 0;
};

using Dims = SmallVector<Dim>;

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
// `b` must be positive.
Dim floor_divide(Dim a, Dim b);
Dim ceil_divide(Dim a, Dim b);
Dim min(Dim a, Dim b);
Dim max(Dim a, Dim b);
// The result of broadcasting two dimensions together, or nothing if they can't be.
std::optional<Dim> broadcast(Dim a, Dim b);
void append_text(std::string& out, Dim dim);

Dims to_dims(std::span<const int64_t> shape);
// Nothing unless all are numbers.
std::optional<Ints> to_numbers(std::span<const Dim> dims);
Dims unknown_dims(size_t rank);
// How many unknown sizes there have been. None is ever freed.
size_t count_unknown_dims();
Dim product(std::span<const Dim> dims);
// Whether they are of different ranks, or provably differ along some axis.
bool conflicts(const Dims& a, const Dims& b);
// By numpy's rules. Throws if they can't be broadcast.
Dims broadcast(const Dims& a, const Dims& b);
void append_text(std::string& out, const Dims& dims);

}  // namespace tenrec
