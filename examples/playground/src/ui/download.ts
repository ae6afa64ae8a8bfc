/** Some browsers read the URL well after the click. */
const keptMilliseconds = 60_000;

export function download(contents: Blob, name: string): void {
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement('a'), { href, download: name.replace(/[/\\:]/g, '_') }).click();
  setTimeout(() => URL.revokeObjectURL(href), keptMilliseconds);
}
