import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';

/** Each folder under web/ with a main.tsx becomes one script, with its style sheet and page if it has them. */
export function buildWeb(web, outdir) {
  const names = readdirSync(web).filter((name) => existsSync(join(web, name, 'main.tsx')));
  buildSync({
    entryPoints: Object.fromEntries(names.map((name) => [name, join(web, name, 'main.tsx')])),
    outdir,
    bundle: true,
    minify: true,
    charset: 'utf8',
    format: 'iife',
    target: ['chrome90', 'safari15', 'firefox90'],
    jsx: 'automatic',
    jsxImportSource: 'preact',
    // The same libraries, in their builds that need no Buffer.
    alias: { 'csv-parse/sync': 'csv-parse/browser/esm/sync', 'csv-stringify/sync': 'csv-stringify/browser/esm/sync' },
    // For styles that go into a shadow root.
    loader: { '.shadow.css': 'text' },
  });
  for (const name of names) {
    const page = join(web, name, 'index.html');
    if (existsSync(page)) cpSync(page, join(outdir, `${name}.html`));
  }
  for (const file of readdirSync(outdir))
    writeFileSync(join(outdir, `${file}.gz`), gzipSync(readFileSync(join(outdir, file))));
}
