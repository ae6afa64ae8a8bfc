#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "editing/scope.h"
#include "onnx/onnx_model.h"

namespace tenrec {

// A model that is open for editing, with the types of its values inferred. All changes go through a Transaction.
class Document {
 public:
  // A node whose types can't be inferred is no error here: its outputs keep those that the file declares.
  explicit Document(std::unique_ptr<OnnxModel> source);

  Scope& main() const { return *scopes_[0]; }
  bool is_gone(size_t scope) const { return scopes_.at(scope)->is_gone(); }
  // Throws `invalid-graph` if it is gone.
  Scope& scope(size_t id) const;
  Scope& add_draft(Scope& parent);
  Scope& scope_of(Scope& parent, Node& owner, Graph& subgraph);

  // The version of the domain that the model imports, or 0.
  int64_t opset(std::string_view domain) const;
  // Gives types to a node that was added behind a Transaction's back, and to all in its subgraphs.
  void infer(Scope& scope, Node& node, bool trusts_declarations);
  // Brings the types within the subgraphs of the `stale` nodes up to date with what they capture. Call it before
  // reading those. If memory runs out, the rest stay stale.
  void catch_up();

  struct Place {
    Scope* scope;
    Node* node;
  };

  const std::unique_ptr<OnnxModel> model;
  SmallVector<Place> stale;
  bool is_edited = false;
  bool is_torn = false;  // An edit could be neither finished nor undone, so nothing may use the document again.

 private:
  void infer_all(Scope& scope, bool trusts_declarations);
  void infer_subgraphs(Scope& scope, Node& node, bool trusts_declarations);

  std::vector<std::unique_ptr<Scope>> scopes_;
};

}  // namespace tenrec
