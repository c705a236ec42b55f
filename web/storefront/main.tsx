import '../shared/parts/parts.css';
import './storefront.css';
import { render } from 'preact';
import { loginLink, readLogin } from '../shared/login.ts';
import { SaleFeed } from '../shared/sale-feed.ts';
import { load, save } from '../shared/saved.ts';
import { sceneOf } from '../shared/scene.ts';
import { Visit } from '../shared/visit.ts';
import { pickLanguage } from '../shared/words/language.ts';
import { Page } from './page.tsx';

// Relative to the page, so that a proxy may serve the engine under a path prefix.
const url = new URL('..', location.origin + location.pathname).href.replace(/\/$/, '');
const JWT_KEY = ['jwt', url];
const LANGUAGE_KEY = ['language'];

const forever = new AbortController().signal;
const feed = new SaleFeed(url, location.pathname.split('/').at(-1) ?? '', forever);
let visit: Visit | undefined;
let leaving = new AbortController();

/** Takes the JWT out of the address, so that it is not bookmarked or shared with the link. */
function takeJwt(): string | undefined {
  const jwt = new URLSearchParams(location.hash.slice(1)).get('jwt');
  if (jwt !== null) history.replaceState(null, '', location.pathname + location.search);
  return jwt ?? undefined;
}

function become(jwt: string | undefined): void {
  leaving.abort();
  leaving = new AbortController();
  const login = readLogin(jwt);
  save(JWT_KEY, login?.jwt);
  visit = login && new Visit(feed, login, 'storefront', leaving.signal);
  visit?.subscribe(draw, leaving.signal);
  draw();
}

function switchLanguage(tag: string): void {
  const address = new URL(location.href);
  address.searchParams.set('lang', tag);
  history.replaceState(null, '', address);
  save(LANGUAGE_KEY, tag);
  draw();
}

function draw(): void {
  const { sale, trouble } = feed.state;
  const language = pickLanguage(new URLSearchParams(location.search).get('lang'), load<string>(LANGUAGE_KEY));
  const link = sale && loginLink(sale);
  document.documentElement.lang = language.say.tag;
  document.title = sale?.title ?? (trouble === 'missing' ? language.say.missing : language.say.loading);
  render(
    <Page
      say={language.say}
      trouble={trouble}
      scene={sceneOf(feed, visit, language, link === undefined ? undefined : () => location.assign(link))}
      onLanguage={switchLanguage}
      onSignOut={() => become(undefined)}
    />,
    document.getElementById('page') as HTMLElement,
  );
}

feed.subscribe(draw, forever);
become(takeJwt() ?? load(JWT_KEY));
addEventListener('hashchange', () => {
  const jwt = takeJwt();
  if (jwt !== undefined) become(jwt);
});
// The Back button can revive this page as it was, after its buyer has signed out or another has signed in.
addEventListener('pageshow', ({ persisted }) => {
  if (persisted && load(JWT_KEY) !== visit?.login.jwt) become(load(JWT_KEY));
});
