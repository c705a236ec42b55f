// The shop's own login. Nothing here knows about Spillway.
import { hash, randomBytes, randomUUID, scrypt, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { db } from './database.js';

const SESSION_SECONDS = 86_400;
const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * 2 ** 20 };

const stretch = (password, salt) => promisify(scrypt)(password.normalize(), salt, 32, SCRYPT);

/** The new account's id, or undefined if the name is taken. */
export async function register({ name, password }) {
  const [id, salt] = [randomUUID(), randomBytes(16).toString('hex')];
  const stretched = (await stretch(password, salt)).toString('hex');
  const insert = db.prepare('INSERT INTO accounts VALUES (?, ?, ?, ?) ON CONFLICT (name) DO NOTHING');
  return insert.run(id, name.trim(), salt, stretched).changes === 1 ? id : undefined;
}

/** The account's id, or undefined if the name or the password is wrong. */
export async function logIn({ name, password }) {
  const account = db.prepare('SELECT * FROM accounts WHERE name = ?').get(name.trim());
  const stretched = await stretch(password, account?.salt ?? '');
  return account && timingSafeEqual(stretched, Buffer.from(account.hash, 'hex')) ? account.id : undefined;
}

/** The value of a Set-Cookie header. */
export function openSession(accountId, secure) {
  const session = randomBytes(32).toString('hex');
  const expiresAt = Date.now() + SESSION_SECONDS * 1000;
  db.prepare('DELETE FROM sessions WHERE expires_at < ?').run(Date.now());
  db.prepare('INSERT INTO sessions VALUES (?, ?, ?)').run(hash('sha256', session), accountId, expiresAt);
  return sessionCookie(session, SESSION_SECONDS, secure);
}

/** Ends the session on the server too, so that a copy of its cookie stops working. Returns a Set-Cookie header. */
export function closeSession(cookies, secure) {
  db.prepare('DELETE FROM sessions WHERE digest = ?').run(digestOf(cookies));
  return sessionCookie('', 0, secure);
}

export function accountOf(cookies) {
  const find = db.prepare('SELECT account_id FROM sessions WHERE digest = ? AND expires_at > ?');
  return find.get(digestOf(cookies), Date.now())?.account_id;
}

function sessionCookie(session, seconds, secure) {
  return `session=${session}; Path=/; Max-Age=${seconds}; HttpOnly; SameSite=Lax${secure ? '; Secure' : ''}`;
}

function digestOf(cookies = '') {
  return hash('sha256', /(?:^|; )session=(\w+)/.exec(cookies)?.[1] ?? '');
}
