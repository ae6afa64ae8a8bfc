#include "onnx/control_records.h"

#include <algorithm>
#include <unordered_map>

#include "onnx/fields.h"
#include "onnx/message.h"

namespace tenrec {
namespace {

constexpr std::string_view kLabelKey = "tenrec.control.label";
constexpr std::string_view kAfterKey = "tenrec.control.after";

}  // namespace

void write_control_records(const Node& node, MessageWriter& message) {
  if (!node.control_successors().empty()) message.entry(fields::node::kMetadataProps, kLabelKey, text("{}", node.id()));
  std::string labels;
  for (const ControlEdge& edge : node.control_predecessors())
    labels += text(labels.empty() ? "{}" : ",{}", edge.from->id());
  if (!labels.empty()) message.entry(fields::node::kMetadataProps, kAfterKey, labels);
}

bool ControlRecordReader::read(size_t node_id, std::string_view entry) {
  const std::string_view key = find_bytes(entry, fields::pair::kFirst);
  if (key != kLabelKey && key != kAfterKey) return false;
  mentions_.push_back({node_id, find_bytes(entry, fields::pair::kSecond), key == kLabelKey});
  return true;
}

void ControlRecordReader::add_edges(Graph& graph) const {
  std::unordered_map<std::string, size_t> sources;
  for (const auto& [id, label, is_source] : mentions_) {
    require(!is_source || (!label.empty() && sources.try_emplace(std::string(label), id).second),
            "node \"{}\" has the control label \"{}\", which is empty or another's", graph.node_with_id(id).name(),
            label);
  }
  for (const auto& [id, labels, is_source] : mentions_) {
    Node& node = graph.node_with_id(id);
    for (size_t start = 0, end = 0; !is_source && start <= labels.size(); start = end + 1) {
      end = std::min(labels.find(',', start), labels.size());
      const std::string label(labels.substr(start, end - start));
      const auto found = sources.find(label);
      require(found != sources.end(), "node \"{}\" runs after the control label \"{}\", which no node of its graph has",
              node.name(), label);
      Node& source = graph.node_with_id(found->second);
      const ControlEdge* latest = source.control_successors().last();
      if (latest == nullptr || latest->to != &node) graph.add_control_edge(source, node);
    }
  }
}

}  // namespace tenrec
