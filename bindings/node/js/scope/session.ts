// A session with this thread's own inspector, which answers synchronously and keeps no process alive.

import type { Session } from 'node:inspector';

import type { Loose } from '../loose';

let session: Session | undefined;

/** Throws where there is no inspector, or no permission to use it. */
export function connected(): Session {
  if (!session) {
    const opened = new (require('node:inspector') as typeof import('node:inspector')).Session();
    opened.connect();
    session = opened;
  }
  return session;
}

export function post(method: string, parameters?: object): Loose {
  let reply: { error: Error | null; result?: object } | undefined;
  connected().post(method, parameters, (error, result) => (reply = { error, result }));
  if (!reply || reply.error) throw reply?.error ?? new Error('the inspector gave no answer');
  return reply.result;
}
