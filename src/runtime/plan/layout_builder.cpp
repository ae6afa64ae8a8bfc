#include "runtime/plan/layout_builder.h"

#include <algorithm>

#include "base/limits.h"
#include "cpu/backend.h"
#include "runtime/memory/memory_plan.h"

namespace tenrec {

class LayoutBuilder {
 public:
  LayoutBuilder(Layout& layout, const Preparation& preparation)
      : layout_(layout), preparation_(preparation), code_(preparation.code), notes_(code_.tensor_count) {
    layout.tensor_room_.resize(code_.tensor_count, SIZE_MAX);
    layout.scratch_room_.resize(code_.instructions.size());
    for (size_t index = 0; index < code_.inputs.size(); ++index) {
      const TensorId id = code_.inputs[index].id;
      notes_[id] = {.region = memory_.add_outside({Base::Kind::Input, index}, bytes_of(id)), .is_input = true};
    }
    for (const SegmentCode::Output& output : code_.outputs) notes_[output.id].is_output = true;
  }

  void add(size_t number, bool is_loose) {
    const Instruction& instruction = code_.instructions[number];
    const Work& work = *preparation_.work[number];
    SmallVector<Region, 8> operands;
    for (const TensorId id : instruction.inputs()) operands.push_back(region_of(id));
    add_outputs(instruction, work, is_loose);
    if (!work.step) return;
    const size_t input_count = operands.size();
    for (const TensorId id : instruction.outputs()) operands.push_back(notes_[id].region);

    Region scratch;
    if (work.needs.scratch_bytes > 0) {
      scratch = add_temporary(work.needs.scratch_bytes, backend_of(*instruction.node).memory(), is_loose,
                              layout_.scratch_room_[number]);
    }
    const bool grows_cache = work.aliases.extends_input && notes_[instruction.inputs()[0]].is_input &&
                             notes_[instruction.outputs()[0]].is_output;
    if (grows_cache) growing_.push_back(&instruction);
    memory_.add_step(operands.slice(0, input_count), operands[input_count],
                     is_loose || grows_cache ? MemoryPlan::Sharing() : sharing_of(instruction, work));
    add_entry(number);
    regions_.push_back(scratch);
    regions_.append(operands);
  }

  void finish() {
    for (const SegmentCode::Output& output : code_.outputs) memory_.mark_result(region_of(output.id));
    memory_.finish();
    layout_.bases = memory_.bases;
    layout_.base_addresses_.resize(layout_.bases.size());
    layout_.addresses_.resize(regions_.size());
    for (const Region& region : regions_) layout_.locations_.push_back(memory_.locate(region));
    for (size_t step = 0; step < layout_.entries.size(); ++step)
      layout_.entries[step].operands.wider_row_stride = memory_.row_stride_of(step);
    for (const SegmentCode::Output& output : code_.outputs) layout_.outputs.push_back(locate(output.id));
    for (const Instruction* instruction : growing_) {
      const TensorId id = instruction->outputs()[0];
      layout_.bases[locate(id).base].kind = Base::Kind::Cache;
      layout_.caches.push_back({locate(id).base, layout_.bases[locate(instruction->inputs()[0]).base].index, id});
    }
    for (size_t number = 0; number < layout_.bases.size(); ++number) {
      const Base::Kind kind = layout_.bases[number].kind;
      if (kind != Base::Kind::Nothing && kind != Base::Kind::Constant) layout_.moving_bases.push_back(number);
    }
  }

 private:
  struct Note {
    Region region;
    bool is_input = false;
    bool is_output = false;
    bool is_view = false;
  };

  size_t bytes_of(TensorId id) const { return preparation_.tensors[id].bytes(); }
  Location locate(TensorId id) const { return memory_.locate(notes_[id].region); }

  // A tensor that is the same on every run gets a region only if something reads it.
  Region region_of(TensorId id) {
    Region& region = notes_[id].region;
    if (!region.exists() && preparation_.tensors[id].storage() != Storage::None)
      region = memory_.add_outside({Base::Kind::Constant, id}, bytes_of(id));
    return region;
  }

  // With room to spare the region isn't the whole of its block, and so no other step takes it over.
  Region add_temporary(size_t bytes, Memory* memory, bool is_loose, size_t& room) {
    room = is_loose ? static_cast<size_t>(std::min(uint64_t{bytes} + bytes / 4 + 1024, kMaxAllocationBytes)) : bytes;
    return {memory_.add_temporary(room, memory).block, 0, bytes};
  }

  void add_outputs(const Instruction& instruction, const Work& work, bool is_loose) {
    for (const Aliases::View& view : work.aliases.views) {
      const TensorId id = instruction.outputs()[view.output];
      const Region whole = notes_[instruction.inputs()[view.input]].region;
      notes_[id].region = {whole.block, whole.offset + view.offset * preparation_.tensors[id].element_bytes(),
                           bytes_of(id)};
      notes_[id].is_view = true;
    }
    for (size_t slot = 0; const TensorId id : instruction.outputs()) {
      Memory* const memory = memory_of(*instruction.node->output(slot++));
      if (!notes_[id].is_view)
        notes_[id].region = add_temporary(bytes_of(id), memory, is_loose, layout_.tensor_room_[id]);
    }
  }

  MemoryPlan::Sharing sharing_of(const Instruction& instruction, const Work& work) const {
    MemoryPlan::Sharing sharing{.accepts_row_stride = work.needs.accepts_row_stride};
    if (work.needs.works_in_place) sharing.overwritable = work.aliases.overwritable;
    for (Aliases::Part part : work.aliases.parts) {
      part.offset *= preparation_.tensors[instruction.outputs()[0]].element_bytes();
      // A view may have other rows than those that its producer would be told the stride of.
      if (part.row_stride == 0 || !notes_[instruction.inputs()[part.input]].is_view) sharing.parts.push_back(part);
    }
    return sharing;
  }

  void add_entry(size_t number) {
    const Instruction& instruction = code_.instructions[number];
    size_t bytes = 0;
    for (const TensorId id : instruction.operands) bytes = std::max(bytes, bytes_of(id));
    const bool downloads = instruction.node->is("Download");
    if (downloads && !layout_.entries.empty()) layout_.entries.back().awaits_backend = false;
    layout_.entries.push_back(
        {.instruction = &instruction,
         .work = &preparation_.work[number],
         .operands = {.input_count = instruction.node->input_count(), .origin = &instruction.node->origin},
         .scratch = regions_.size(),
         .bytes = bytes,
         .awaits_backend = downloads});
  }

  Layout& layout_;
  const Preparation& preparation_;
  const SegmentCode& code_;
  SmallVector<Note> notes_;  // By id.
  SmallVector<Region, 8> regions_;
  SmallVector<const Instruction*> growing_;
  MemoryPlan memory_;
};

void lay_out(Layout& layout, const Preparation& preparation, const SmallVector<bool>& loose) {
  LayoutBuilder builder(layout, preparation);
  for (size_t number = 0; number < preparation.work.size(); ++number) {
    if (preparation.work[number] != nullptr) builder.add(number, loose[number]);
  }
  builder.finish();
}

}  // namespace tenrec
