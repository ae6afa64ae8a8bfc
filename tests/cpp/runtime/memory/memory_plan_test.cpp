#include "runtime/memory/memory_plan.h"

#include <doctest/doctest.h>

#include <random>

namespace tenrec {
namespace {

using Kind = Base::Kind;

const Base& base_of(const MemoryPlan& plan, Region region) { return plan.bases[plan.locate(region).base]; }

Region step(MemoryPlan& plan, std::initializer_list<Region> inputs, size_t bytes,
            const MemoryPlan::Sharing& sharing = {}) {
  const Region output = plan.add_temporary(bytes);
  plan.add_step(inputs, output, sharing);
  return output;
}

TEST_CASE("ranges that are live together never overlap in the arena") {
  std::mt19937 random(1);
  std::vector<LiveRange> ranges(300);
  std::vector<LiveRange*> pointers;
  for (LiveRange& range : ranges) {
    range = {.bytes = random() % 5000, .first = random() % 100};
    range.last = range.first + random() % 10;
    pointers.push_back(&range);
  }
  const size_t size = lay_out_arena(pointers);
  size_t faults = 0;
  for (const LiveRange& a : ranges) {
    faults += a.offset + a.bytes > size ? 1 : 0;
    for (const LiveRange& b : ranges) {
      const bool together = &a != &b && a.first <= b.last && b.first <= a.last;
      faults += together && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes ? 1 : 0;
    }
  }
  CHECK(faults == 0);
}

TEST_CASE("a chain needs two buffers, or one if it works in place") {
  for (const bool in_place : {false, true}) {
    MemoryPlan plan;
    Region value = plan.add_outside({Kind::Input}, 1024);
    MemoryPlan::Sharing sharing;
    if (in_place) sharing.overwritable = {0};
    for (int count = 0; count < 10; ++count) value = step(plan, {value}, 1024, sharing);
    plan.finish();
    CHECK(base_of(plan, value).bytes == (in_place ? 1024 : 2048));
    CHECK(base_of(plan, value).kind == Kind::Arena);
  }
}

TEST_CASE("an input is not overwritten while a view of it is still to be read") {
  MemoryPlan plan;
  const Region whole = step(plan, {}, 1024);
  const Region result = step(plan, {whole}, 1024, {.overwritable = {0}});
  step(plan, {result, {whole.block, 512, 512}}, 64);
  plan.finish();
  CHECK(plan.locate(result).offset != plan.locate(whole).offset);
}

TEST_CASE("a producer writes strided rows into a Concat only if nothing else reads it") {
  MemoryPlan plan;
  const Region alone = step(plan, {}, 256, {.accepts_row_stride = true});
  const Region shared = step(plan, {}, 256, {.accepts_row_stride = true});
  const Region joined = step(plan, {alone, shared}, 512, {.parts = {{0, 0, 8}, {1, 16, 8}}});
  step(plan, {shared}, 64);
  plan.mark_result(joined);
  plan.finish();
  CHECK(base_of(plan, alone).kind == Kind::Result);
  CHECK(plan.row_stride_of(0) == 8);
  CHECK(base_of(plan, shared).kind == Kind::Arena);
  CHECK(plan.row_stride_of(1) == 0);
}

}  // namespace
}  // namespace tenrec
