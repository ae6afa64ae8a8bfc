// Attention for a few queries, as when a language model makes a token. Its time goes to reading the keys and values,
// so each is read once for all the queries that share it, and in the order in which they lie.
#include "base/thread_pool.h"
#include "kernels/attention/layouts.h"
#include "kernels/attention/rows.h"
#include "kernels/reduce/softmax.h"
#include "kernels/simd/simd_rows.h"

namespace tenrec::kernels {
namespace {

// The keys that a team takes in its turn.
constexpr size_t kStretch = 64;
constexpr size_t kStreams = 4;
constexpr size_t kLineFloats = 16;

// Queries that share a head of keys and values.
struct Team {
  const float* k;
  const float* v;
  KeyRange range;
  size_t size;
  float* interleaved;  // The first vector of each query, then the second, and so on.
  float* totals;       // Of weighted values, a row for each query.
  Query queries[kLargestTeam];
};

// Both tiles keep at most eight sums, which with their operands fill x86's registers.
constexpr size_t tile_width(size_t team_size) { return team_size <= 2 ? 4 : 2; }

// The sums of the lanes of four vectors.
TENREC_INLINE F32x4 sum_each(F32x4 a, F32x4 b, F32x4 c, F32x4 d) {
  const F32x4 ab = __builtin_shufflevector(a, b, 0, 4, 1, 5) + __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const F32x4 cd = __builtin_shufflevector(c, d, 0, 4, 1, 5) + __builtin_shufflevector(c, d, 2, 6, 3, 7);
  return __builtin_shufflevector(ab, cd, 0, 1, 4, 5) + __builtin_shufflevector(ab, cd, 2, 3, 6, 7);
}

// It also spoils up to three scores after the range.
template <size_t kSize>
[[gnu::noinline]] void score_keys(const Attention& shape, const StreamLayout& layout, const Team& team,
                                  KeyRange range) {
  constexpr size_t kKeys = tile_width(kSize);
  const size_t tail = shape.key_size % kLanes;
  const float* const whole_end = team.interleaved + (shape.key_size - tail) * kSize;
  for (size_t key = range.begin; key < range.end; key += kKeys) {
    const float* k[kKeys];
    TENREC_UNROLL for (size_t i = 0; i < kKeys; ++i) k[i] = team.k + std::min(key + i, range.end - 1) * shape.k.row;
    F32x4 sums[kSize][kKeys] = {};
    const float* q = team.interleaved;
    const auto add_products = [&](auto read) __attribute__((always_inline)) {
      F32x4 parts[kKeys];
      TENREC_UNROLL for (size_t i = 0; i < kKeys; ++i) {
        parts[i] = read(k[i]);
        advance(k[i], kLanes);
      }
      TENREC_UNROLL for (size_t row = 0; row < kSize; ++row) {
        const F32x4 part = load(q + row * kLanes);
        TENREC_UNROLL for (size_t i = 0; i < kKeys; ++i) sums[row][i] = multiply_add(part, parts[i], sums[row][i]);
      }
      advance(q, kSize * kLanes);
    };
    while (q != whole_end) add_products(load);
    if (tail != 0) add_products([&](const float* from) { return first_lanes(tail) ? load(from) : F32x4{}; });
    TENREC_UNROLL for (size_t row = 0; row < kSize; ++row) {
      store(team.queries[0].scores + row * layout.score_stride + key,
            sum_each(sums[row][0], sums[row][1], sums[row][kKeys - 2], sums[row][kKeys - 1]));
    }
  }
}

template <size_t kSize>
[[gnu::noinline]] void add_values(const Attention& shape, const StreamLayout& layout, const Team& team,
                                  KeyRange range) {
  constexpr size_t kVectors = tile_width(kSize);
  const size_t stride = shape.v.row;
  for (size_t column = 0; column < shape.value_size; column += kVectors * kLanes) {
    F32x4 sums[kSize][kVectors];
    const float* weights[kSize];
    const auto total = [&](size_t row, size_t i) {
      return team.totals + row * layout.total_stride + column + i * kLanes;
    };
    TENREC_UNROLL for (size_t row = 0; row < kSize; ++row) {
      weights[row] = team.queries[row].scores + range.begin;
      TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) sums[row][i] = load(total(row, i));
    }
    const float* v = team.v + range.begin * stride + column;
    for (const float* end = team.queries[0].scores + range.end; weights[0] != end; advance(v, stride)) {
      F32x4 parts[kVectors];
      TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) parts[i] = load(v + i * kLanes);
      TENREC_UNROLL for (size_t row = 0; row < kSize; ++row) {
        const F32x4 weight = splat(*weights[row]);
        advance(weights[row], 1);
        TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) sums[row][i] = multiply_add(weight, parts[i], sums[row][i]);
      }
    }
    TENREC_UNROLL for (size_t row = 0; row < kSize; ++row) {
      TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) store(total(row, i), sums[row][i]);
    }
  }
}

// One pass over the keys or the values.
struct Sweep {
  using Function = void (*)(const Attention&, const StreamLayout&, const Team&, KeyRange);

  Function by_team_size[kLargestTeam];
  const float* Team::* rows;
  size_t stride;
  size_t length;
};

// WebAssembly has no prefetch, and the tiles jump about too much for the processor's own, so they would wait for one
// cache line after another. This reads a word of each line first, in a few orderly streams.
[[gnu::noinline]] void fetch(std::span<const Team> teams, const Sweep& sweep, KeyRange range) {
  const size_t gap = (range.end - range.begin) / kStreams * sweep.stride;
  for (size_t start = range.begin * sweep.stride, end = start + gap; start < end; start += sweep.stride) {
    for (const Team& team : teams) {
      const volatile float* row = team.*sweep.rows + start;
      for (size_t i = 0; i < sweep.length; i += kLineFloats) {
        TENREC_UNROLL for (size_t stream = 0; stream < kStreams; ++stream) static_cast<void>(row[i + stream * gap]);
      }
    }
  }
}

[[gnu::noinline]] void take_turns(const Attention& shape, const StreamLayout& layout, std::span<const Team> teams,
                                  const Sweep& sweep) {
  for (size_t first = 0; first < shape.keys; first += kStretch) {
    const auto stretch_of = [&](const Team& team) {
      return KeyRange{std::max(first, team.range.begin), std::min(first + kStretch, team.range.end)};
    };
    if (const KeyRange range = stretch_of(teams[0]); range.begin < range.end) fetch(teams, sweep, range);
    for (const Team& team : teams) {
      const KeyRange range = stretch_of(team);
      if (range.begin < range.end) sweep.by_team_size[team.size - 1](shape, layout, team, range);
    }
  }
}

[[gnu::noinline]] void form_team(const Attention& shape, const StreamLayout& layout, const Attention::Operands& io,
                                 size_t number, float* scratch, Team& team) {
  const size_t key_heads = shape.heads / shape.heads_per_key;
  const size_t batch = number / layout.teams_per_head / key_heads;
  const size_t key_head = number / layout.teams_per_head % key_heads;
  const size_t first = number % layout.teams_per_head * layout.team_size;
  team.k = io.k + batch * shape.k.batch + key_head * shape.k.head;
  team.v = io.v + batch * shape.v.batch + key_head * shape.v.head;
  team.size = std::min(layout.team_size, layout.sharers - first);
  team.interleaved = scratch + layout.team_size * layout.score_stride;
  team.totals = team.interleaved + layout.team_size * layout.query_stride;
  std::fill(team.interleaved, scratch + layout.team_floats, 0.0F);
  team.range = {shape.keys, 0};
  for (size_t row = 0; row < team.size; ++row) {
    const size_t head = key_head * shape.heads_per_key + (first + row) / shape.queries;
    const Query& query = team.queries[row] =
        find_query(shape, io, batch, head, (first + row) % shape.queries, scratch + row * layout.score_stride);
    team.range = {std::min(team.range.begin, query.visible.begin), std::max(team.range.end, query.visible.end)};
    for (size_t i = 0; i < shape.key_size; i += kLanes) {
      store_up_to(team.interleaved + i * team.size + row * kLanes, load(query.q + i), shape.key_size - i);
    }
  }
}

}  // namespace

void stream_attention(const Attention& shape, const Attention::Operands& io, float* scratch) {
  const StreamLayout layout(shape);
  const uint64_t cost = uint64_t{shape.keys} * (shape.key_size + shape.value_size);
  parallel_for(layout.teams, cost + 1, [&](size_t begin, size_t end, size_t thread) {
    float* own = scratch + thread * layout.thread_floats;
    Team room[kMostTeams];
    for (; begin < end; begin += kMostTeams) {
      const std::span<Team> teams(room, std::min(kMostTeams, end - begin));
      for (size_t i = 0; i < teams.size(); ++i) {
        form_team(shape, layout, io, begin + i, own + i * layout.team_floats, teams[i]);
      }
      take_turns(shape, layout, teams,
                 {{score_keys<1>, score_keys<2>, score_keys<3>, score_keys<4>}, &Team::k, shape.k.row, shape.key_size});
      for (Team& team : teams) weigh_scores(shape, {team.queries, team.size}, team.range);
      take_turns(
          shape, layout, teams,
          {{add_values<1>, add_values<2>, add_values<3>, add_values<4>}, &Team::v, shape.v.row, shape.value_size});
      for (const Team& team : teams) {
        for (size_t row = 0; row < team.size; ++row) {
          const Query& query = team.queries[row];
          scale_row(team.totals + row * layout.total_stride, 1 / query.sum, query.y, shape.value_size);
        }
      }
    }
  });
}

}  // namespace tenrec::kernels
