// Takes the place of Emscripten's own, which grows the heap by a fixed share. web/engine/heap.ts knows more of what is to come.
addToLibrary({
  emscripten_resize_heap: (bytes) => {
    const hasGrown = Module.growHeap(bytes >>> 0);
    updateMemoryViews();
    return hasGrown;
  },
});
