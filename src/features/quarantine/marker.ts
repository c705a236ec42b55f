import { randomUUID } from 'node:crypto';
import { readFile, realpath, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { SeenEntry } from '../../ledger/quarantine/store.ts';

interface Content {
  id: string;
  path: string;
  inode: string;
  /** An entry that the database in this folder had. It may be old, and is never newer than the database. */
  seen?: SeenEntry | undefined;
}

/** A file beside a SQLite ledger, which tells that ledger from a copy of it. */
export class Marker {
  readonly #file: string;
  #content: Content;

  private constructor(file: string, content: Content) {
    this.#file = file;
    this.#content = content;
  }

  /** A folder that has no marker, or has a copy of another folder's, gets a new id. */
  static async open(dataDir: string): Promise<Marker> {
    const file = join(dataDir, 'spillway.origin');
    const here = { path: await realpath(dataDir), inode: String((await stat(dataDir, { bigint: true })).ino) };
    const stored: Content | undefined = await readFile(file, 'utf8')
      .then(JSON.parse)
      .catch(() => undefined);
    const [samePath, sameInode] = [stored?.path === here.path, stored?.inode === here.inode];
    // A renamed folder keeps its inode, and one on a file system without stable inodes keeps its path.
    const content = stored && (samePath || sameInode) ? { ...stored, ...here } : { id: randomUUID(), ...here };
    const marker = new Marker(file, content);
    if (!samePath || !sameInode) await marker.#save(content);
    return marker;
  }

  get id(): string {
    return this.#content.id;
  }

  get seen(): SeenEntry | undefined {
    return this.#content.seen;
  }

  /** With this, an older copy that is put in the database's place is noticed too. */
  async remember(seen: SeenEntry | undefined): Promise<void> {
    if (seen && seen.id !== this.seen?.id) await this.#save({ ...this.#content, seen });
  }

  // A crash must leave a whole marker, the old one or the new.
  async #save(content: Content): Promise<void> {
    await writeFile(`${this.#file}.new`, JSON.stringify(content), { mode: 0o600, flush: true });
    await rename(`${this.#file}.new`, this.#file);
    this.#content = content;
  }
}
