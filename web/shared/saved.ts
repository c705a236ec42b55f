// What a tab keeps across a reload. A browser may refuse storage, and then only the picking up is lost.

const nameOf = (key: readonly string[]): string => `spillway:${JSON.stringify(key)}`;

export function load<T>(key: readonly string[]): T | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(nameOf(key)) ?? 'null') ?? undefined;
  } catch {
    return undefined;
  }
}

export function save(key: readonly string[], value: unknown): void {
  try {
    if (value === undefined) sessionStorage.removeItem(nameOf(key));
    else sessionStorage.setItem(nameOf(key), JSON.stringify(value));
  } catch {}
}
