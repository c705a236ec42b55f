import { render, type VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Blocks } from './pages/blocks.tsx';
import { Keys } from './pages/keys.tsx';
import { Order } from './pages/order.tsx';
import { Orders } from './pages/orders.tsx';
import { EditSale, SaleForm } from './pages/sale-form.tsx';
import { Sale, Sales } from './pages/sales.tsx';
import { Settings } from './pages/settings.tsx';
import { SignIn } from './pages/sign-in.tsx';
import { System } from './pages/system.tsx';
import { Webhook, Webhooks } from './pages/webhooks.tsx';
import { QuarantineBanner } from './quarantine.tsx';
import { type Route, useRoute } from './route.ts';
import { connect, type Session, SessionContext } from './session.ts';
import './styles/base.css';
import './styles/forms.css';
import './styles/figures.css';

const STORED_KEY = 'spillway.console.key';

const TABS = {
  sales: 'Sales',
  orders: 'Orders',
  blocks: 'Blocks',
  settings: 'Settings',
  webhooks: 'Webhooks',
  keys: 'Keys',
  system: 'System',
};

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
    case 'system':
      return <System />;
    default:
      if (id === undefined) return <Sales />;
      return part === 'edit' ? <EditSale id={id} /> : <Sale id={id} />;
  }
}

function Console(): VNode {
  const route = useRoute();
  const [key, setKey] = useState(sessionStorage.getItem(STORED_KEY));
  const [reason, setReason] = useState<string>();
  const signIn = (given: string): void => {
    sessionStorage.setItem(STORED_KEY, given);
    setKey(given);
  };
  const signOut = (why?: string): void => {
    sessionStorage.removeItem(STORED_KEY);
    setReason(why);
    setKey(null);
  };
  const session = useMemo((): Session | undefined => (key ? { key, admin: connect(key), signOut } : undefined), [key]);
  if (session === undefined) return <SignIn reason={reason} onKey={signIn} />;

  const current = Object.keys(TABS).find((tab) => tab === route.parts[0]) ?? 'sales';
  return (
    <SessionContext.Provider value={session}>
      <header class="bar">
        <strong>Spillway</strong>
        <nav>
          {Object.entries(TABS).map(([tab, label]) => (
            <a key={tab} href={`#/${tab}`} aria-current={tab === current ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <button type="button" onClick={() => signOut()}>
          Sign out
        </button>
      </header>
      <QuarantineBanner />
      <main key={route.hash}>{pageAt(route)}</main>
    </SessionContext.Provider>
  );
}

render(<Console />, document.getElementById('console') as HTMLElement);
