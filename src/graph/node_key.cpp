#include "graph/node_key.h"

#include "graph/operator.h"

namespace tenrec {
namespace {

constexpr size_t kLargestCompared = 256;  // In bytes.

class FieldWriter final : public FieldVisitor {
 public:
  explicit FieldWriter(NodeKey& key) : key_(key) {}

  void open(const char* /*names*/) override { key_.bytes += '('; }
  void close() override { key_.bytes += ')'; }
  void integer(int64_t value) override { key_.add(&value, sizeof value); }
  void real(float value) override { key_.add(&value, sizeof value); }

 private:
  NodeKey& key_;
};

}  // namespace

NodeKey::NodeKey(const Node& node, FunctionRef<void(NodeKey&, const Value&)> add_input) {
  if ((node.definition != nullptr && node.definition->has(OpDef::kImpure)) || !node.subgraphs.empty()) return;
  add(node.op);
  add_address(node.backend);
  add(Ints{std::ssize(node.outputs()), std::ssize(node.inputs())});
  for (Value* input : node.inputs()) {
    add(input == nullptr ? std::string_view() : name_of(input->element()));
    if (input == nullptr) continue;
    const bool is_small = input->is_constant() && input->initializer.bytes() <= kLargestCompared;
    bytes += is_small ? 's' : 'l';
    if (!is_small) {
      add_input(*this, *input);
      continue;
    }
    add(input->data().shape());
    add(input->data().data(), input->data().bytes());
  }
  FieldWriter writer(*this);
  node.parameters.visit(writer);
  for (const Attribute& attribute : node.attributes) {
    if (attribute.kind == Attribute::Kind::Tensor) {
      bytes.clear();
      return;
    }
    add(attribute.name);
    add(attribute.ints);
    add(attribute.floats);
    for (const std::string& string : attribute.strings) add(string);
  }
}

NodeKey::NodeKey(const Value& value) {
  add(name_of(value.element()));
  for (const Dims* dims : {&value.dims(), &*value.contents}) {
    add(Ints{std::ssize(*dims)});
    for (const Dim dim : *dims) add(dim.identity());
  }
}

// With its length first, so that no two lists of parts make the same key.
void NodeKey::add(const void* part, size_t length) {
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
  if (length > 0) bytes.append(static_cast<const char*>(part), length);
}

}  // namespace tenrec
