#pragma once

#include <emscripten/val.h>

#include "graph/attributes.h"

namespace tenrec::bindings {

// web/ declares the result as NativeAttribute.
emscripten::val to_js(const Attribute& attribute);
Attribute to_attribute(const emscripten::val& described);

}  // namespace tenrec::bindings
