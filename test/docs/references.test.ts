import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../support/program.ts';

const within = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
const PAGES = [...readdirSync(ROOT), ...['docs', 'examples', 'deploy'].flatMap(within)].filter(
  (path) => path.endsWith('.md') && !path.includes('node_modules'),
);

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');
const withoutCodeBlocks = (text: string) => text.replace(/^ *```.*?^ *```/gms, '');
const captured = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1] ?? '');

/** The anchors that GitHub gives the headings. It numbers a heading that repeats an earlier one. */
function anchorsOf(text: string) {
  const slugs = captured(withoutCodeBlocks(text), /^#+ (.+)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats === 0 ? slug : `${slug}-${repeats}`;
  });
}

function brokenLinks(page: string, text: string) {
  const prose = withoutCodeBlocks(text).replace(/`[^`]*`/g, '');
  const links = [/\]\(([^)\s]+)/g, /^\[[^\]]+\]: +(\S+)/gm, /\b(?:src|href)="([^"]+)"/g].flatMap((form) =>
    captured(prose, form),
  );
  return links.filter((link) => {
    if (/^[a-z]+:/.test(link)) return false;
    const [path, anchor] = decodeURI(link).split('#');
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(ROOT, target))) return true;
    return anchor !== undefined && target.endsWith('.md') && !anchorsOf(path ? read(target) : text).includes(anchor);
  });
}

function missingPaths(text: string) {
  return captured(withoutCodeBlocks(text), /`([^`]*)`/g)
    .flatMap((code) => code.split(/\s+/))
    .filter((word) => /^(src|test|web|bench|drill|scripts)\//.test(word) && !existsSync(join(ROOT, word)));
}

const inEveryPage = (find: (page: string) => string[]) =>
  PAGES.flatMap((page) => find(page).map((fault) => `${page}: ${fault}`));

it('has a target for every relative link and anchor', () => {
  expect(PAGES).toEqual(expect.arrayContaining(['README.md', join('docs', 'architecture.md')]));
  expect(inEveryPage((page) => brokenLinks(page, read(page)))).toEqual([]);
});

it('cites only source paths that exist', () => {
  expect(inEveryPage((page) => missingPaths(read(page)))).toEqual([]);
});

it('tells broken references from sound ones', () => {
  const text = [
    '# "One" `heading`, 两次',
    '# "One" `heading`, 两次',
    '```sh\n# comment\n[a](in-code.md) `src/in-code.ts`\n```',
    '[a](#one-heading-两次) [a](#one-heading-两次-1) [a](api.md#errors) [a](../LICENSE) [a](https://shop.example/x)',
    '[a](gone.md) [a](api.md#gone) [a](#comment) <img src="gone.png">',
    '[a]: gone-too.md',
    '`src/sale/` `src/sale/decide.ts` `src/gone.ts` `npx vitest run test/gone/`',
  ].join('\n');
  expect(brokenLinks('docs/api.md', text)).toEqual(['gone.md', 'api.md#gone', '#comment', 'gone-too.md', 'gone.png']);
  expect(missingPaths(text)).toEqual(['src/gone.ts', 'test/gone/']);
});
