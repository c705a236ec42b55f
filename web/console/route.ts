import { useEffect, useState } from 'preact/hooks';

export interface Route {
  parts: string[];
  query: URLSearchParams;
  hash: string;
}

/** Pages live in the URL's fragment. The ids in a path have no character that needs escaping. */
export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => {
      setHash(location.hash);
      scrollTo(0, 0);
    };
    setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [path = '', query] = hash.slice(1).split('?');
  return { parts: path.split('/').filter(Boolean), query: new URLSearchParams(query), hash };
}

export function searchLink(filters: Record<string, string>): string {
  return `#/orders?${new URLSearchParams(Object.entries(filters).filter(([, value]) => value !== ''))}`;
}
