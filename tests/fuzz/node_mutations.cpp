#include <algorithm>
#include <bit>
#include <map>

#include "base/text.h"
#include "exercises.h"
#include "mutations.h"
#include "onnx/fields.h"
#include "onnx/import/importer_table.h"

namespace tenrec::fuzz {
namespace {

using namespace fields;

// By operator, and then by name and text.
std::map<std::string, std::map<std::string, Field>> known_attributes;

Field* any_node(Field& model, Dice& dice) { return any_of(model.descendants(Kind::Node), dice); }

std::string any_value(Field& model, Dice& dice) {
  const Field* name = any_of(model.descendants(Kind::ValueName), dice);
  return name == nullptr ? "" : name->bytes;
}

std::string fresh_name(Dice& dice) { return text("v{}", dice.below(1000)); }

void add_output(Field& model, const std::string& name) {
  model.child(model::kGraph, Kind::Graph)
      .children.push_back(
          Field::of(graph::kOutput, Kind::ValueInfo, {Field::of(value_info::kName, name, Kind::ValueName)}));
}

void change_attribute(Field& model, Dice& dice) {
  Field* chosen = any_of(model.descendants(Kind::Attribute), dice);
  if (chosen == nullptr) return;
  for (const uint32_t value : {attribute::kFloats, attribute::kInts, attribute::kStrings})
    change_list(*chosen, value, dice);
  for (const uint32_t value : {attribute::kFloat, attribute::kInt, attribute::kString}) {
    for (Field* scalar : chosen->all(value)) change_scalar(*scalar, dice);
  }
}

void add_known_attribute(Field& node, Dice& dice) {
  const std::map<std::string, Field>& known = known_attributes[node.text(node::kOpType)];
  if (known.empty()) return;
  const Field& added = std::next(known.begin(), static_cast<ptrdiff_t>(dice.below(known.size())))->second;
  std::erase_if(node.children, [&](const Field& field) {
    return field.kind == Kind::Attribute && field.text(attribute::kName) == added.text(attribute::kName);
  });
  node.children.push_back(added);
}

void add_or_drop_attribute(Field& model, Dice& dice) {
  Field* node = any_node(model, dice);
  if (node == nullptr) return;
  const Field* dropped = dice.one_in(3) ? any_of(node->all(node::kAttribute), dice) : nullptr;
  dropped == nullptr ? add_known_attribute(*node, dice) : node->remove(*dropped);
}

void set_opset(Field& model, const std::string& domain, int64_t version) {
  std::erase_if(model.children,
                [&](const Field& field) { return field.kind == Kind::Opset && field.text(pair::kFirst) == domain; });
  model.children.push_back(Field::of(model::kOpsetImport, Kind::Opset,
                                     {Field::of(pair::kFirst, domain), Field::of(pair::kSecond, version)}));
}

void change_opset(Field& model, Dice& dice) {
  set_opset(model, "", static_cast<int64_t>(dice.below(kNewestOpset + 2)));
}

// Operators of one family often take the same inputs and attributes.
void change_operator(Field& model, Dice& dice) {
  Field* node = any_node(model, dice);
  if (node == nullptr) return;
  const std::span<const ImporterFamily> families = importer_families();
  std::span<const Importer> rows = dice.among(families)();
  const bool stays_in_family = dice.one_in(2);
  for (const ImporterFamily family : families) {
    for (const Importer& row : family()) {
      if (stays_in_family && row.name == node->text(node::kOpType)) rows = family();
    }
  }
  const Importer& row = dice.among(rows);
  node->child(node::kOpType, Kind::Bytes).bytes = row.name;
  node->child(node::kDomain, Kind::Bytes).bytes = row.domain;
  if (!stays_in_family || dice.one_in(2)) node->remove_all(node::kAttribute);
  while (dice.one_in(2)) add_known_attribute(*node, dice);
  if (!row.domain.empty() || dice.one_in(2)) set_opset(model, std::string(row.domain), row.since);
}

void rewire_input(Field& model, Dice& dice) {
  Field* node = any_node(model, dice);
  if (node == nullptr) return;
  const std::string name = dice.one_in(5) ? "" : any_value(model, dice);
  Field* input = any_of(node->all(node::kInput), dice);
  switch (input == nullptr ? 0 : dice.below(5)) {
    case 0: node->children.push_back(Field::of(node::kInput, name, Kind::ValueName)); break;
    case 1: node->remove(*input); break;
    case 2: std::swap(input->bytes, any_of(node->all(node::kInput), dice)->bytes); break;
    default: input->bytes = name;
  }
}

void rewire_output(Field& model, Dice& dice) {
  Field* node = any_node(model, dice);
  if (node == nullptr || dice.one_in(3)) return add_output(model, any_value(model, dice));
  Field* output = any_of(node->all(node::kOutput), dice);
  if (output == nullptr || dice.one_in(2)) {
    const std::string name = fresh_name(dice);
    node->children.push_back(Field::of(node::kOutput, name, Kind::ValueName));
    return add_output(model, name);
  }
  const std::string name = std::exchange(output->bytes, "");
  if (dice.one_in(2)) node->remove(*output);
  std::erase_if(model.child(model::kGraph, Kind::Graph).children, [&](const Field& field) {
    return field.number == graph::kOutput && field.text(value_info::kName) == name;
  });
}

// Drops a node and lets its readers read its input, or applies it again to its own result.
void bypass_or_repeat_node(Field& model, Dice& dice) {
  Field* owner = any_of(model.descendants(Kind::Graph), dice);
  Field* node = owner == nullptr ? nullptr : any_of(owner->all(graph::kNode), dice);
  if (node == nullptr) return;
  const std::string output = node->text(node::kOutput);
  if (dice.one_in(2)) {
    const std::string input = node->text(node::kInput);
    owner->remove(*node);
    for (Field* name : owner->descendants(Kind::ValueName)) {
      if (name->bytes == output) name->bytes = input;
    }
    return;
  }
  Field again = *node;
  const std::string suffix = fresh_name(dice);
  for (Field* name : node->all(node::kOutput)) name->bytes += suffix;
  again.child(node::kInput, Kind::ValueName).bytes = output + suffix;
  again.remove_all(node::kName);
  owner->children.push_back(again);
}

// Passes an input through a sequence that also holds another value, so that less is known of it at load.
void obscure_input(Field& model, Dice& dice) {
  Field* owner = any_of(model.descendants(Kind::Graph), dice);
  Field* node = owner == nullptr ? nullptr : any_of(owner->all(graph::kNode), dice);
  Field* input = node == nullptr ? nullptr : any_of(node->all(node::kInput), dice);
  if (input == nullptr) return;
  const std::string other = any_of(node->all(node::kInput), dice)->bytes;
  const std::string name = fresh_name(dice);
  const std::string original = std::exchange(input->bytes, name);
  const auto add = [&](const char* op, std::initializer_list<std::string> inputs, const std::string& output) {
    Field added = Field::of(graph::kNode, Kind::Node,
                            {Field::of(node::kOpType, op), Field::of(node::kOutput, output, Kind::ValueName)});
    for (const std::string& each : inputs) added.children.push_back(Field::of(node::kInput, each, Kind::ValueName));
    owner->children.push_back(added);
  };
  add("SequenceConstruct", {dice.one_in(2) ? other : any_value(*owner, dice), original}, name + "both");
  add("SequenceConstruct", {original}, name + "one");
  add("SequenceLength", {name + "one"}, name + "last");
  add("SequenceAt", {name + "both", name + "last"}, name);
}

void change_any_field(Field& model, Dice& dice) {
  constexpr size_t kFirst = std::to_underlying(Kind::Model);
  const auto kind = static_cast<Kind>(kFirst + dice.below(std::to_underlying(Kind::Dimension) + 1 - kFirst));
  Field* message = any_of(model.descendants(kind), dice);
  if (message != nullptr && !message->children.empty())
    change_list(*message, dice.among(message->children).number, dice);
}

void change_options(Field& model, Dice& dice) {
  model.child(model::kModelVersion, Kind::Integer).integer = static_cast<int64_t>(dice.below(kAllOptions + 1));
}

constexpr Mutation kMutations[] = {
    change_attribute,      change_attribute, change_attribute, add_or_drop_attribute, add_or_drop_attribute,
    change_opset,          change_operator,  rewire_input,     rewire_input,          rewire_output,
    bypass_or_repeat_node, obscure_input,    change_any_field, change_options,
};

}  // namespace

std::span<const Mutation> node_mutations() { return kMutations; }

void change_scalar(Field& field, Dice& dice) {
  constexpr std::string_view kLetters = "abij.,->*+?|()[]{}\\^$019 \xC3\xFF";
  if (field.kind == Kind::Integer) {
    field.integer = dice.one_in(4) ? field.integer ^ 1 : dice.integer();
  } else if (field.kind == Kind::Float) {
    field.integer = std::bit_cast<uint32_t>(dice.real());
  } else if (field.kind == Kind::Double) {
    field.integer = std::bit_cast<int64_t>(double{dice.real()});
  } else if (field.kind < Kind::Model) {
    const size_t position = dice.below(field.bytes.size() + 1);
    const size_t removed = dice.below(2);
    const size_t added = dice.below(2);
    field.bytes.replace(position, removed, added, dice.among(kLetters));
  }
}

void change_list(Field& message, uint32_t number, Dice& dice) {
  const std::vector<Field*> items = message.all(number);
  if (items.empty()) return;
  Field& item = *dice.among(items);
  switch (dice.below(8)) {
    case 0: message.remove(item); break;
    case 1: message.children.push_back(Field(item)); break;
    case 2: std::swap(item, *dice.among(items)); break;
    case 3:
      change_scalar(item, dice);
      for (Field* other : items) *other = Field(item);
      break;
    case 4:
      if (dice.one_in(3)) return message.remove_all(number);
      [[fallthrough]];
    default: change_scalar(item, dice);
  }
}

void learn_attributes(Field& model) {
  constexpr size_t kMostForOneOperator = 64;
  for (Field* node : model.descendants(Kind::Node)) {
    if (find_importer(node->text(node::kDomain), node->text(node::kOpType), kNewestOpset) == nullptr) continue;
    std::map<std::string, Field>& known = known_attributes[node->text(node::kOpType)];
    for (const Field* each : node->all(node::kAttribute)) {
      if (known.size() < kMostForOneOperator)
        known.try_emplace(each->text(attribute::kName) + each->text(attribute::kString), *each);
    }
  }
}

void graft(Field& model, Field donor, Dice& dice) {
  Field& added = donor.child(model::kGraph, Kind::Graph);
  Field& main = model.child(model::kGraph, Kind::Graph);
  const Field* output = any_of(main.all(graph::kOutput), dice);
  const std::string feed =
      output == nullptr || dice.one_in(4) ? any_value(main, dice) : output->text(value_info::kName);
  const std::vector<Field*> inputs = added.all(graph::kInput);
  const Field* input = inputs.empty() || dice.one_in(4) ? any_of(inputs, dice) : inputs[0];
  const std::string fed = input == nullptr ? "" : input->text(value_info::kName);
  std::erase_if(added.children, [&](const Field& field) {
    return field.number != graph::kNode &&
           field.text(field.kind == Kind::Tensor ? +tensor::kName : +value_info::kName) == fed;
  });
  const std::string suffix = fresh_name(dice);
  for (Field* name : added.descendants(Kind::ValueName)) {
    if (!name->bytes.empty()) name->bytes = name->bytes == fed ? feed : name->bytes + suffix;
  }
  if (dice.one_in(2)) main.remove_all(graph::kOutput);
  main.children.insert(main.children.end(), added.children.begin(), added.children.end());
  for (const Field& field : donor.children) {
    if (field.kind == Kind::Function || (field.kind == Kind::Opset && !field.text(pair::kFirst).empty()))
      model.children.push_back(field);
  }
}

}  // namespace tenrec::fuzz
