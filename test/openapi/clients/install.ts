import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { exec } from '../../support/program.ts';
import { inCache, requireProgram } from '../../support/servers/programs.ts';

export const TOOLS = fileURLToPath(new URL('.', import.meta.url));
export const INSTALL_TIMEOUT_MS = 600_000;

const REQUIREMENTS = join(TOOLS, 'requirements.txt');
const PYTHON = { name: 'python3', folders: ['/usr/bin'], install: 'sudo apt-get install python3-venv' };

/** Gives a Python that has the requirements. They are installed once for each content of that file. */
export async function installedPython(): Promise<string> {
  const folder = inCache(
    `python-${createHash('sha256').update(readFileSync(REQUIREMENTS)).digest('hex').slice(0, 16)}`,
  );
  if (!existsSync(folder)) {
    const draft = `${folder}.${process.pid}`;
    await exec(requireProgram(PYTHON), ['-m', 'venv', draft]);
    await exec(join(draft, 'bin/pip'), ['install', '--quiet', '--requirement', REQUIREMENTS]);
    // Another test file may have been quicker.
    if (existsSync(folder)) rmSync(draft, { recursive: true });
    else renameSync(draft, folder);
  }
  return join(folder, 'bin/python');
}
