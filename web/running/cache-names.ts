/** The output that a decoder's input takes on the next run, as exporters name the two: `past…` and `present…`. */
export function outputFeeding(input: string, outputs: ReadonlySet<string>): string | undefined {
  const names = [input.replace('past_key_values', 'present'), input.replace('past', 'present')];
  return names.find((name) => name !== input && outputs.has(name));
}
