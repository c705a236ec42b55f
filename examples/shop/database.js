import Database from 'libsql';

// The file holds password hashes, so other users of the machine must not read it.
process.umask(0o077);

export const db = new Database('shop.db');

db.exec(`
  CREATE TABLE IF NOT EXISTS accounts (id TEXT PRIMARY KEY, name TEXT UNIQUE, salt TEXT, hash TEXT);
  CREATE TABLE IF NOT EXISTS sessions (digest TEXT PRIMARY KEY, account_id TEXT, expires_at INTEGER);
  -- The shop's copy of Spillway's orders: what its warehouse would ship from.
  CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, buyer_id TEXT, version INTEGER, body TEXT);
  -- state: 'taken' from the buyer, then 'kept' or 'returned'.
  CREATE TABLE IF NOT EXISTS payments (id TEXT PRIMARY KEY, order_id TEXT, amount INTEGER, state TEXT);
  CREATE INDEX IF NOT EXISTS orders_by_buyer ON orders (buyer_id);
  CREATE INDEX IF NOT EXISTS payments_by_order ON payments (order_id);
  CREATE INDEX IF NOT EXISTS payments_by_state ON payments (state);
`);
