// Takes the place of Embind's own, which pops a pointer and then its function. webpack's minifier turns that into
// `list.pop()(list.pop())`, which swaps the two.
addToLibrary({
  $runDestructors: (list) => {
    for (let end = list.length; end > 0; end -= 2) list[end - 2](list[end - 1]);
    list.length = 0;
  },
});
