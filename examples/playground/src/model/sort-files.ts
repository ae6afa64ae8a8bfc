// Tells what each of the files that come together is for.

export interface SortedFiles {
  /** The likeliest first. A file of no known kind counts, if there is no other. */
  models: File[];
  pictures: File[];
  labels: File[];
  weights: File[];
}

function kindOf({ name, type }: File): keyof SortedFiles {
  if (/\.(onnx|ort|tflite|lite|task)$/i.test(name)) return 'models';
  if (type.startsWith('image/') || /\.(png|jpe?g|webp|gif|bmp|avif)$/i.test(name)) return 'pictures';
  return /\.(txt|json|[ct]sv|names|labels)$/i.test(name) ? 'labels' : 'weights';
}

export function sortFiles(files: readonly File[]): SortedFiles {
  const sorted: SortedFiles = { models: [], pictures: [], labels: [], weights: [] };
  for (const file of files) sorted[kindOf(file)].push(file);
  if (sorted.models.length === 0) sorted.models = sorted.weights.splice(0, 1);
  return sorted;
}
