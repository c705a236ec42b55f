// What the URLs of PostgreSQL and MySQL have in common. No refusal quotes the URL: where it is malformed, any part of
// it may be a piece of the password.
import { readFileSync } from 'node:fs';
import { StartError } from '../../errors.ts';

export function refuse(problem: string): never {
  throw new StartError(`SPILLWAY_DATABASE_URL ${problem}.`);
}

/** The drivers ignore a parameter that they do not know, so a misspelt one would silently leave TLS off. */
export function checkParameters({ searchParams, protocol, hash }: URL, known: readonly string[]): void {
  const names = [...searchParams.keys()];
  if (names.some((name) => !known.includes(name))) {
    refuse(`has an unknown parameter. With ${protocol}//, use only ${known.join(', ')}`);
  }
  if (new Set(names).size < names.length) refuse('has a parameter twice');
  if (hash) refuse('must have its special characters percent-encoded. Write # as %23');
}

export function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return refuse('must have its special characters percent-encoded. Write % as %25');
  }
}

export function readFile(parameter: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    return refuse(`has an ${parameter} that cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}
