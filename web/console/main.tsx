import { render, type VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { allows } from '../../src/features/keys/schemas.ts';
import { dropSecondClick, Questions } from './forms/ask.tsx';
import { Activity } from './pages/activity.tsx';
import { Blocks } from './pages/blocks.tsx';
import { Codes } from './pages/codes.tsx';
import { Entrants } from './pages/entrants.tsx';
import { Keys } from './pages/keys.tsx';
import { Order } from './pages/order.tsx';
import { Orders } from './pages/orders.tsx';
import { EditSale, SaleForm } from './pages/sale-form.tsx';
import { SaleList } from './pages/sale-list.tsx';
import { Sale } from './pages/sales.tsx';
import { Settings } from './pages/settings.tsx';
import { SignIn } from './pages/sign-in.tsx';
import { System } from './pages/system.tsx';
import { Webhook, Webhooks } from './pages/webhooks.tsx';
import { QuarantineBanner } from './quarantine.tsx';
import { mayLeave, type Route, useRoute } from './route.ts';
import { connect, type Login, type Session, SessionContext } from './session.ts';
import { Alerts } from './ui/alerts.tsx';
import { LanguageLink } from './ui/language-link.tsx';
import { Page } from './ui/parts.tsx';
import { say } from './words/frame.ts';
import { LOCALE } from './words/language.ts';
import './styles/base.css';
import './styles/forms.css';
import './styles/figures.css';

const STORED_LOGIN = 'spillway.console.login';

/** The pages that only a key with the scope `admin` can use. */
const ADMIN_ONLY = /^(new-sale|webhooks|keys|sales\/[^/]+\/(edit|codes))(\/|$)/;
/** The pages that a key for some sales cannot use. */
const ALL_SALES = /^(blocks|settings|webhooks|keys|system)(\/|$)/;

/** Why this key cannot use the page, if it cannot. */
function barTo(path: string, { scope, sales }: Login): string | undefined {
  if (ADMIN_ONLY.test(path) && !allows(scope, 'admin')) return say.needsAdmin;
  return sales && ALL_SALES.test(path) ? say.needsAllSales : undefined;
}

function pageAt({ parts: [tab, id, part], query }: Route): VNode {
  switch (tab) {
    case 'new-sale':
      return <SaleForm />;
    case 'orders':
      return id ? <Order id={id} /> : <Orders query={query} />;
    case 'blocks':
      return <Blocks />;
    case 'settings':
      return <Settings />;
    case 'webhooks':
      return id ? <Webhook id={id} /> : <Webhooks />;
    case 'keys':
      return <Keys />;
    case 'activity':
      return <Activity />;
    case 'system':
      return <System />;
    default:
      if (id === undefined) return <SaleList query={query} />;
      if (part === 'line') return <Entrants id={id} query={query} />;
      if (part === 'codes') return <Codes saleId={id} />;
      return part === 'edit' ? <EditSale id={id} /> : <Sale id={id} />;
  }
}

function Console(): VNode {
  const route = useRoute();
  const [login, setLogin] = useState<Login | null>(() => JSON.parse(sessionStorage.getItem(STORED_LOGIN) ?? 'null'));
  const [reason, setReason] = useState<string>();
  const [failures, setFailures] = useState<string[]>([]);
  const signIn = (given: Login): void => {
    sessionStorage.setItem(STORED_LOGIN, JSON.stringify(given));
    setLogin(given);
  };
  const signOut = (why?: string): void => {
    sessionStorage.removeItem(STORED_LOGIN);
    setReason(why);
    setFailures([]);
    setLogin(null);
  };
  const report = (failure: string): void => setFailures((earlier) => [...new Set([...earlier, failure])]);
  const dismiss = (failure: string): void => setFailures(failures.filter((each) => each !== failure));
  const session = useMemo(
    (): Session | null => login && { ...login, admin: connect(login.key), signOut, report },
    [login],
  );
  if (session === null) return <SignIn reason={reason} onLogin={signIn} />;

  const barred = barTo(route.parts.join('/'), session);
  const tabs = Object.entries(say.tabs).filter(([tab]) => !barTo(tab, session));
  const current = Object.keys(say.tabs).find((tab) => tab === route.parts[0]) ?? 'sales';
  return (
    <SessionContext.Provider value={session}>
      <header class="bar">
        <strong>Spillway</strong>
        <nav>
          {tabs.map(([tab, label]) => (
            <a key={tab} href={`#/${tab}`} aria-current={tab === current ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <LanguageLink />
        <button type="button" onClick={() => mayLeave() && signOut()}>
          {say.signOut}
        </button>
      </header>
      <Alerts failures={failures} onDismiss={dismiss} />
      <Questions page={route.hash}>
        <QuarantineBanner />
        <main key={route.hash}>{barred ? <Page title={say.notAllowed} about={barred} /> : pageAt(route)}</main>
      </Questions>
    </SessionContext.Provider>
  );
}

document.documentElement.lang = LOCALE;
document.title = say.title;
addEventListener('click', dropSecondClick, { capture: true });
render(<Console />, document.getElementById('console') as HTMLElement);
