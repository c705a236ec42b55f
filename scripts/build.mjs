// Emits dist/. Checking types is the job of `npm run types`.
//
// Engines may be running from dist/ meanwhile (tests, a watch loop), so it is never emptied: the output is staged
// beside it, and each file that changed is moved in with one atomic rename.
import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { buildWeb } from './build-web.mjs';

const root = dirname(import.meta.dirname);
const dist = join(root, 'dist');
const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin', 'tsc');

function filesUnder(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

function emit(stage) {
  const { status } = spawnSync(process.execPath, [tsc, '--project', root, '--noCheck', '--outDir', stage], {
    stdio: 'inherit',
  });
  if (status !== 0) return false;
  const src = join(root, 'src');
  for (const file of filesUnder(src).filter((name) => name.endsWith('.lua')))
    cpSync(join(src, file), join(stage, file));
  buildWeb(join(root, 'web'), join(stage, 'web'));
  chmodSync(join(stage, 'cli', 'main.js'), 0o755);
  return true;
}

function publish(stage) {
  const emitted = new Set(filesUnder(stage));
  for (const file of emitted) {
    const [from, to] = [join(stage, file), join(dist, file)];
    if (existsSync(to) && readFileSync(to).equals(readFileSync(from))) continue;
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
  }
  for (const file of filesUnder(dist)) {
    if (!emitted.has(file)) rmSync(join(dist, file), { force: true });
  }
}

// Inside the project, because a rename cannot cross file systems.
const stage = mkdtempSync(join(root, '.build-'));
try {
  if (emit(stage)) publish(stage);
  else process.exitCode = 1;
} finally {
  rmSync(stage, { recursive: true, force: true });
}
