#include "base/parse_real.h"

#include <cstdlib>
#include <string>

#if defined(__EMSCRIPTEN__)
#include <emscripten/em_js.h>

// Emscripten drops backslashes from this text, so it has none.
// clang-format off
EM_JS(bool, parse_real_in_script, (const char* start, size_t length, double* result), {
  let text = "";
  for (const byte of HEAPU8.subarray(start >>> 0, (start >>> 0) + length)) text += String.fromCharCode(byte & 128 ? 63 : byte);
  const [, sign, rest] = /^([+-]?)(.*)$/s.exec(text.trimStart().toLowerCase());
  const hex = /^0x(?=[.]?[0-9a-f])([0-9a-f]*)(?:[.]([0-9a-f]*))?(?:p([+-]?[0-9]+))?$/.exec(rest);
  let value;
  if (/^([0-9]+([.][0-9]*)?|[.][0-9]+)(e[+-]?[0-9]+)?$/.test(rest)) value = Number(rest);
  else if (/^inf(inity)?$/.test(rest)) value = Infinity;
  else if (/^nan([(][0-9a-z_]*[)])?$/.test(rest)) value = NaN;
  else if (!hex) return false;
  else {
    // Neither the digits nor the power may overflow by themselves.
    const digits = (hex[1] + (hex[2] ?? "")).replace(/^0+/, "");
    const power = Number(hex[3] ?? 0) + 4 * (Math.max(digits.length - 20, 0) - (hex[2] ?? "").length);
    value = digits ? parseInt(digits.slice(0, 20), 16) * 2 ** Math.floor(power / 2) * 2 ** Math.ceil(power / 2) : 0;
  }
  HEAPF64[result >>> 3] = sign == "-" ? -value : value;
  return true;
});
// clang-format on
#endif

namespace tenrec {

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
#if defined(__EMSCRIPTEN__)
  const bool is_whole = parse_real_in_script(text.data(), text.size(), &value);
#else
  const std::string terminated(text);
  char* end = nullptr;
  value = std::strtod(terminated.c_str(), &end);
  const bool is_whole = !text.empty() && end == terminated.c_str() + text.size();
#endif
  return is_whole ? std::optional(value) : std::nullopt;
}

}  // namespace tenrec
