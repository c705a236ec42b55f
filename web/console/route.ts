import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { common } from './words/common.ts';

export interface Route {
  parts: string[];
  query: URLSearchParams;
  hash: string;
}

/** The forms that hold something which was typed and not saved. */
const unsaved = new Set<object>();

/** While `dirty`, leaving the page by any road asks first. */
export function useUnsaved(dirty: boolean): void {
  useLayoutEffect(() => {
    if (!dirty) return;
    const warn = (event: Event): void => event.preventDefault();
    unsaved.add(warn);
    addEventListener('beforeunload', warn);
    return () => {
      unsaved.delete(warn);
      removeEventListener('beforeunload', warn);
    };
  }, [dirty]);
}

export const mayLeave = (): boolean => unsaved.size === 0 || confirm(common.leave);

/** Leaves a form that has just been saved. */
export function leaveSaved(hash: string): void {
  unsaved.clear();
  location.hash = hash;
}

/** Pages live in the URL's fragment. The ids in a path have no character that needs escaping. */
export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    let shown = location.hash;
    const follow = (): void => {
      if (location.hash === shown) return;
      if (mayLeave()) {
        shown = location.hash;
        setHash(shown);
        scrollTo(0, 0);
      } else history.pushState(null, '', shown || '#');
    };
    setHash(shown);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [path = '', query] = hash.slice(1).split('?');
  return { parts: path.split('/').filter(Boolean), query: new URLSearchParams(query), hash };
}

export function searchLink(filters: Record<string, string>): string {
  return `#/orders?${new URLSearchParams(Object.entries(filters).filter(([, value]) => value !== ''))}`;
}
