// Usage: replay MUTANTS CURRENT FILE...
// Puts each file, and so many mutants of it, through both exercises. No coverage steers it, so it does the same every
// time and needs no libFuzzer. Each model is first written to CURRENT, where the one that failed is then found.
#include <cstdlib>
#include <vector>

#include "exercises.h"
#include "files.h"
#include "mutator.h"

int main(int count, char** arguments) {
  using namespace tenrec;
  const int mutants = std::atoi(arguments[1]);
  const auto exercise = [&](const std::string& file) {
    write_file(arguments[2], file);
    fuzz::load_and_run(file);
    fuzz::read_and_rewrite(file);
  };
  for (int index = 3; index < count; ++index) {
    const std::string file = read_file(arguments[index]).value();
    exercise(file);
    fuzz::Dice dice(file.size());
    for (int mutant = 0; mutant < mutants; ++mutant) exercise(fuzz::mutated(file, dice).value_or(""));
  }
}
