#include "base/unicode_classes.h"

#include "base/error.h"

#if defined(__EMSCRIPTEN__)
#include <emscripten/em_js.h>

// One of a class's bounds, or -1 past the last. Finding them takes a test of every character, so they are kept. RE2's
// category C leaves out the characters that aren't assigned.
// clang-format off
EM_JS(int, unicode_class_bound, (const char* text, size_t length, bool ignoresCase, size_t index), {
  const name = String.fromCharCode(...HEAPU8.subarray(text >>> 0, (text >>> 0) + length));
  const known = (Module['unicodeClasses'] ||= new Map());
  const key = ignoresCase + name;
  if (!known.has(key)) {
    const property = (length < 3 && name != 'Yi') || name == 'Any' ? name : 'Script=' + name;
    const escape = String.fromCharCode(92);  // Emscripten drops backslashes from this text.
    let pattern;
    try {
      const assigned = name == 'C' ? `(?!${escape}p{Cn})` : "";
      pattern = new RegExp(`${assigned}${escape}p{${property}}`, ignoresCase ? 'ui' : 'u');
    } catch {
      return -1;
    }
    const bounds = [];
    for (let code = 0; code <= 0x110000; code++) {
      if ((code < 0x110000 && pattern.test(String.fromCodePoint(code))) != bounds.length % 2) bounds.push(code);
    }
    known.set(key, bounds);
  }
  return known.get(key)[index] ?? -1;
});
// clang-format on
#endif

namespace tenrec {

Ints unicode_class(std::string_view name, [[maybe_unused]] bool ignores_case) {
#if defined(__EMSCRIPTEN__)
  Ints bounds;
  for (int bound = 0; (bound = unicode_class_bound(name.data(), name.size(), ignores_case, bounds.size())) >= 0;)
    bounds.push_back(bound);
  return bounds;
#else
  fail(ErrorCode::Unsupported, "the class {} needs JavaScript's tables of Unicode", name);
#endif
}

}  // namespace tenrec
