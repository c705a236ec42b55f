// The engine and the pages both read a JWT's claims, so this file uses nothing of Node's.

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** Parses claims, and gives each number as the text that was written. `JSON.parse` alone rounds 64-bit ids. */
export function parseNumbersAsText(json: string): Record<string, unknown> {
  return JSON.parse(json.replace(STRING_OR_NUMBER, (text) => (text.startsWith('"') ? text : `"${text}"`)));
}
