// Usage: replay MUTANTS CURRENT FILE...
// Puts each file, and so many mutants of it, through both exercises. No coverage steers it, so it does the same every
// time and needs no libFuzzer. Each model is first written to CURRENT, where the one that failed is then found.
#include <cstdlib>
#include <vector>

#include "exercises.h"
#include "files.h"
#include "flat_mutations.h"
#include "mutator.h"

int main(int count, char** arguments) {
  using namespace tenrec;
  const int mutants = std::atoi(arguments[1]);
  const auto exercise = [&](const std::string& file) {
    write_file(arguments[2], file);
    const std::string onnx = fuzz::is_flat(file) ? fuzz::converted(file).value_or("") : file;
    fuzz::load_and_run(onnx);
    fuzz::read_and_rewrite(onnx);
  };
  for (int index = 3; index < count; ++index) {
    const std::string file = read_file(arguments[index]).value();
    exercise(file);
    fuzz::Dice dice(file.size());
    for (int mutant = 0; mutant < mutants; ++mutant)
      exercise(fuzz::is_flat(file) ? fuzz::flat_mutant(file, dice) : fuzz::mutated(file, dice).value_or(""));
  }
}
