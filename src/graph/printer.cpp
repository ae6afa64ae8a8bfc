#include "graph/printer.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "base/words.h"

namespace tenrec {
namespace {

constexpr size_t kMostElementsShown = 8;

// Escapes whatever could break a line or reach a terminal as a command.
std::string quoted(std::string_view string) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string out = "\"";
  for (const char character : string) {
    const auto code = static_cast<unsigned char>(character);
    if (code < 0x20 || code == 0x7F) {
      out += {'\\', 'x', kHexDigits[code / 16], kHexDigits[code % 16]};
      continue;
    }
    if (character == '"' || character == '\\') out += '\\';
    out += character;
  }
  return out + '"';
}

std::string name_text(const std::string& name) {
  const auto is_plain = [](unsigned char code) { return std::isalnum(code) != 0 || code == '_' || code == '.'; };
  const bool plain = !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  return plain && std::all_of(name.begin(), name.end(), is_plain) ? name : quoted(name);
}

std::string tensor_text(const Tensor& tensor) {
  std::string out = text("{}", type_of(tensor));
  if (!tensor.is_in_heap() || tensor.count() > kMostElementsShown) return out;
  if (is_integer(tensor.type())) append_text(out += ' ', tensor.to_ints());
  if (is_stored_as_float32(tensor.type())) append_list(out += ' ', tensor.span<float>());
  return out;
}

std::string value_text(const Value* value) {
  if (value == nullptr) return "_";
  if (!value->name().empty()) return "%" + name_text(value->name());
  return value->is_constant() ? tensor_text(value->initializer) : text("%{}", value->id());
}

std::string values_text(const Values& values, bool with_types) {
  std::string out;
  for (const Value* value : values) {
    out += text(out.empty() ? "{}" : ", {}", value_text(value));
    if (with_types && value != nullptr) out += text(": {}", value->type);
  }
  return out;
}

std::string attribute_text(const Attribute& attribute) {
  using enum Attribute::Kind;
  std::string out;
  switch (attribute.kind) {
    case Int: return text("{}", attribute.ints[0]);
    case Float: return text("{}", attribute.floats[0]);
    case String: return quoted(attribute.strings[0]);
    case Ints: return text("{}", attribute.ints);
    case Floats: append_list(out, attribute.floats); return out;
    case Tensor: return tensor_text(attribute.tensor);
    case Type: return "type";
    case Reference: return "@" + name_text(attribute.strings[0]);
    case Strings: break;
  }
  for (const std::string& string : attribute.strings) out += text(out.empty() ? "{}" : ", {}", quoted(string));
  return text("[{}]", out);
}

// As " {axis: 1, pads: [0, 1]}".
class FieldPrinter final : public FieldVisitor {
 public:
  explicit FieldPrinter(std::string& out) : out_(out) {}

  void open(const char* names) override {
    add_item(names == nullptr ? "[" : levels_.empty() ? " {" : "{");
    levels_.push_back({.names = names == nullptr ? "" : names, .end = names == nullptr ? ']' : '}'});
  }
  void close() override {
    out_ += levels_.back().end;
    levels_.pop_back();
  }
  void integer(int64_t value) override { add_item(text("{}", value)); }
  void real(float value) override { add_item(text("{}", value)); }
  void element_type(ElementType value) override { add_item(name_of(value)); }

 private:
  struct Level {
    std::string_view names;  // Of the fields that are still to come.
    char end;
    const char* separator = "";
  };

  void add_item(std::string_view item) {
    if (!levels_.empty()) {
      Level& level = levels_.back();
      out_ += std::exchange(level.separator, ", ");
      const std::string_view name = take_word(level.names);
      if (!name.empty()) out_ += text("{}: ", name.substr(0, name.find(',')));
    }
    out_ += item;
  }

  std::string& out_;
  SmallVector<Level> levels_;
};

void append_graph(std::string& out, const Graph& graph, const std::string& indent);

void append_node(std::string& out, const Node& node, const std::string& indent) {
  out +=
      text("{}{} = {}({})", indent, values_text(node.outputs(), true),
           name_text(node.domain.empty() ? node.op : node.domain + "." + node.op), values_text(node.inputs(), false));
  std::string attributes;
  for (const Attribute& attribute : node.attributes) {
    attributes +=
        text(attributes.empty() ? "{}: {}" : ", {}: {}", name_text(attribute.name), attribute_text(attribute));
  }
  if (!attributes.empty()) out += " {" + attributes + "}";
  FieldPrinter fields(out);
  node.parameters.visit(fields);
  for (const ControlEdge& edge : node.control_predecessors()) out += " after " + name_text(edge.from->name());
  if (!node.name().empty()) out += "  # " + name_text(node.name());
  out += '\n';
  for (const Subgraph& subgraph : node.subgraphs) {
    out += text("{}  {}: ", indent, name_text(subgraph.name));
    append_graph(out, *subgraph.graph, indent + "  ");
  }
}

void append_graph(std::string& out, const Graph& graph, const std::string& indent) {
  out += text("graph({}) {\n", values_text(graph.inputs(), true));
  for (size_t id = 0; id < graph.value_id_limit(); ++id) {
    const Value& value = graph.value_with_id(id);
    if (value.is_constant() && !value.name().empty()) {
      out += text("{}  {} = {}\n", indent, value_text(&value), tensor_text(value.initializer));
    }
  }
  for (const Node& node : graph.nodes()) append_node(out, node, indent + "  ");
  out += text("{}  return {}\n{}}\n", indent, values_text(graph.outputs(), false), indent);
}

}  // namespace

std::string to_string(const Graph& graph) {
  std::string out;
  append_graph(out, graph, "");
  return out;
}

}  // namespace tenrec
