// Picks a token as web/generate/sampling.ts does, in one workgroup, so that only the token is read back. A cut-off is found by
// three histograms, each over ten of the bits of the tokens' weights.
import type { TokenChoice } from '../../running/backend.js';
import type { Dispatch, Operand } from '../device/dispatch.js';
import { roundings } from './elementwise.js';
import { workOfElement } from './step.js';

const threads = 256;

const sourceFor = (rounded: (x: string) => string) => /* wgsl */ `
const threads = ${threads};
var<workgroup> board: array<vec2u, threads>;
var<workgroup> shares: array<f32, threads>;
var<workgroup> bins: array<atomic<u32>, 1024>;
var<workgroup> found: vec2u;
var<private> peak: f32;

fn logit_of(token: i32) -> f32 {
  let logit = ${rounded('logits(p.first + token)')};
  if p.has_seen == 0 || ((seen(token >> 5u) >> u32(token & 31)) & 1) == 0 { return logit; }
  return select(divide(logit, p.penalty), multiply(logit, p.penalty), less(logit, 0.0));
}
// From 0 to 1, so its bits are in its order and number fewer than 2^30.
fn weight_of(token: i32, least: f32) -> f32 {
  let logit = logit_of(token);
  if !is_finite(logit) { return 0.0; }
  let weight = select(min(exponential((logit - peak) * p.scale), 1.0), 1.0, logit == peak);
  return select(0.0, weight, weight >= least);
}
// The key and the token of the largest logit. NaN is never that.
fn best_of(thread: i32) -> vec2u {
  var best = vec2u();
  for (var token = thread; token < p.size; token += threads) {
    let logit = logit_of(token);
    let key = u32(order(logit)) ^ 0x80000000u;
    if key > best.y && less(minus_infinity(), logit) { best = vec2u(~u32(token), key); }
  }
  board[thread] = best;
  for (var half = threads / 2; half > 0; half /= 2) {
    workgroupBarrier();
    if thread < half && less_unsigned64(board[thread], board[thread + half]) { board[thread] = board[thread + half]; }
  }
  return workgroupUniformLoad(&board[0]);
}
// Each thread sums a run of tokens, and leaves that in \`shares\`.
fn total_weight(thread: i32, least: f32) -> f32 {
  var share = 0.0;
  for (var token = thread * p.run; token < min((thread + 1) * p.run, p.size); token++) { share += weight_of(token, least); }
  workgroupBarrier();
  shares[thread] = share;
  workgroupBarrier();
  var total = 0.0;
  for (var other = 0; other < threads; other++) { total += shares[other]; }
  return total;
}
// Going down from the largest weight, the one at which they come to \`wanted\`. Each counts as 1, or as \`unit\` times itself.
fn cut_off(thread: i32, least: f32, wanted: u32, unit: f32) -> f32 {
  var state = vec2u(0u, wanted);
  for (var shift = 20; shift >= 0; shift -= 10) {
    for (var bin = thread; bin < 1024; bin += threads) { atomicStore(&bins[bin], 0u); }
    workgroupBarrier();
    for (var token = thread; token < p.size; token += threads) {
      let weight = weight_of(token, least);
      let bits = bitcast<u32>(weight) >> u32(shift);
      let amount = select(u32(weight * unit + 0.5), 1u, unit == 0.0);
      if weight > 0.0 && amount > 0u && (bits >> 10u) == state.x { atomicAdd(&bins[bits & 1023u], amount); }
    }
    workgroupBarrier();
    if thread == 0 {
      var bin = 1023u;
      for (; bin > 0u && atomicLoad(&bins[bin]) < state.y; bin--) { state.y -= atomicLoad(&bins[bin]); }
      found = vec2u((state.x << 10u) | bin, state.y);
    }
    state = workgroupUniformLoad(&found);
  }
  return max(from_bits(state.x), least);
}

fn main(group: i32, thread: i32) {
  let best = best_of(thread);
  let likeliest = i32(~best.x);
  if best.y == 0u || best.y == 0xff800000u || p.is_greedy != 0 {
    if thread == 0 { set_token(0, select(likeliest, -1, best.y == 0u)); }
    return;
  }
  peak = logit_of(likeliest);
  var least = 0.0;
  if p.top_k < p.size { least = cut_off(thread, least, u32(p.top_k), 0.0); }
  if p.top_p < 1.0 { least = cut_off(thread, least, max(u32(p.top_p * 0x1p31f), 1u), 0x1p31f / total_weight(thread, least)); }
  least = max(least, p.min_p);
  var left = p.draw * total_weight(thread, least);
  if thread != 0 { return; }
  var part = 0;
  for (; part < threads && left >= shares[part]; part++) { left -= shares[part]; }
  var chosen = likeliest;
  for (var token = part * p.run; token < min((part + 1) * p.run, p.size) && left >= 0.0; token++) {
    let weight = weight_of(token, least);
    if weight > 0.0 { chosen = token; }
    left -= weight;
  }
  set_token(0, chosen);
}`;

/**
 * Of the last `size` logits, rounded to their output's `type` as the CPU sees them. `seen` has a bit for each token that is
 * penalised. The token is -1 if none can follow.
 */
export function sampling(choice: TokenChoice, type: string, logits: Operand, seen: Operand, token: Operand): Dispatch {
  const { size, temperature, topK, topP, minP, repetitionPenalty, draw } = choice;
  return {
    source: sourceFor(roundings[type] ?? ((x) => x)),
    threads,
    groups: 1,
    work: 100 * size * workOfElement,
    reads: { logits, seen },
    writes: { token },
    uniforms: {
      size,
      first: logits.count - size,
      run: Math.ceil(size / threads),
      is_greedy: Number(temperature === 0 || topK === 1),
      has_seen: Number(repetitionPenalty !== 1),
      top_k: Math.min(topK, size),
      top_p: { f32: topP },
      min_p: { f32: minP },
      penalty: { f32: repetitionPenalty },
      scale: { f32: Math.min(1 / temperature, 1e30) },
      draw: { f32: draw },
    },
  };
}
