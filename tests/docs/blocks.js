// Finds the JavaScript in a Markdown page.

/**
 * The languages of blocks that hold no JavaScript. tests/libraries runs the JSON of docs/migrating.md, and
 * tests/package/types.test.js compiles the TypeScript.
 */
const otherLanguages = ['sh', 'ts', 'console', 'text', 'json', 'yaml', 'cpp', 'python'];
const looksLikeJavaScript = /^\s*(import .*['"];?$|(const|let|await|using) .*;)/m;

/** Returns `{ heading, line, code }` for each block of JavaScript. Throws at a block that may have some but can't be run. */
export function javaScriptBlocks(markdown) {
  const blocks = [];
  let heading;
  for (const match of markdown.matchAll(/^#+ ([^\n]*)|^[ \t]*(```+|~~~+)([^\n]*)\n(.*?)^[ \t]*\2/gms)) {
    const [, title, , language, text] = match;
    const line = markdown.slice(0, match.index).split('\n').length;
    if (title) heading = title;
    else if (language === 'js') blocks.push({ heading, line, code: text });
    else if (language === 'diff') blocks.push({ heading, line, code: text.replace(/^-.*\n|^\+/gm, '') });
    else if (language ? !otherLanguages.includes(language) : looksLikeJavaScript.test(text)) {
      throw new Error(
        `Nothing runs the block at line ${line}. Mark it as js, or as one of ${otherLanguages.join(', ')}.`,
      );
    }
  }
  return blocks;
}
