// What a page keeps in the browser. A browser may refuse storage, and then the page only forgets sooner.

type Key = readonly string[];

const nameOf = (key: Key): string => `spillway:${JSON.stringify(key)}`;

function savedIn(storage: 'sessionStorage' | 'localStorage') {
  return {
    load<T>(key: Key): T | undefined {
      try {
        return JSON.parse(window[storage].getItem(nameOf(key)) ?? 'null') ?? undefined;
      } catch {
        return undefined;
      }
    },
    save(key: Key, value: unknown): void {
      try {
        if (value === undefined) window[storage].removeItem(nameOf(key));
        else window[storage].setItem(nameOf(key), JSON.stringify(value));
      } catch {}
    },
  };
}

/** Outlasts a reload. */
export const inTab = savedIn('sessionStorage');
/** Outlasts the tab. A payment app often brings the buyer back in a new one. */
export const onDevice = savedIn('localStorage');
