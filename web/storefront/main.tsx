import { offered, takeLinkedCode } from '../shared/codes.ts';
import '../shared/parts/parts.css';
import './storefront.css';
import './dock.css';
import { render } from 'preact';
import { Account } from '../shared/account.ts';
import { readLogin } from '../shared/login.ts';
import { pageLanguage, rememberLinkedLanguage } from '../shared/parts/language.tsx';
import { SaleFeed } from '../shared/sale-feed.ts';
import { type Session, sceneOf } from '../shared/scene.ts';
import { Thumb } from '../shared/thumb.ts';
import { Visit } from '../shared/visit.ts';
import { Page } from './page.tsx';

// Relative to the page, so that a proxy may serve the engine under a path prefix.
const url = new URL('..', location.origin + location.pathname).href.replace(/\/$/, '');

const forever = new AbortController().signal;
const feed = new SaleFeed(url, location.pathname.split('/').at(-1) ?? '', forever);
// Before the account, which clears the whole fragment when it takes a JWT from it.
offerLinkedCode();
addEventListener('hashchange', offerLinkedCode);
const account = new Account(url);
let session: Session;
let leaving = new AbortController();

function offerLinkedCode(): void {
  const code = takeLinkedCode('code');
  if (code) offered.put(feed, code);
}

function followAccount(): void {
  leaving.abort();
  leaving = new AbortController();
  const { jwt } = account.state;
  const login = readLogin(jwt);
  const visit = login && new Visit(feed, login, 'storefront', leaving.signal);
  session = { feed, jwt, visit };
  if (jwt !== undefined && !login) account.discard(jwt);
  visit?.subscribe(() => {
    if (visit.state.barred === 'unauthenticated') account.discard(visit.login.jwt);
    draw();
  }, leaving.signal);
  draw();
}

function draw(): void {
  const { sale, trouble } = feed.state;
  const language = pageLanguage();
  document.documentElement.lang = language.say.tag;
  // Once there is a sale, the dock sets the title.
  if (!sale) document.title = trouble === 'missing' ? language.say.missing : language.say.loading;
  render(
    <Page
      say={language.say}
      trouble={trouble}
      scene={sceneOf(session, language, sale?.loginUrl === undefined ? undefined : () => account.signIn(sale))}
      onLanguage={draw}
      onSignOut={() => account.signOut()}
    />,
    document.getElementById('page') as HTMLElement,
  );
}

// The checkout's link back to the sale names no language.
rememberLinkedLanguage();
new Thumb();
feed.subscribe(draw, forever);
account.subscribe(followAccount, forever);
followAccount();
