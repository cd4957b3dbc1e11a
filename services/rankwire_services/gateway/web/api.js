// Calls to the gateway. A token travels only in a header.

import { query } from "./routes.js";
import { currentToken } from "./tokens.js";

// The first fit of a large league can take most of this.
const PATIENCE_MS = 30_000;

/** A failed call. `status` is 0 if the gateway gave no answer. */
export class Problem extends Error {
  constructor(status, detail, body = {}) {
    super(detail);
    Object.assign(this, { status, body });
  }

  /** Whether the same call may well succeed later. */
  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }
}

/** For `catch`: it turns a Problem with one of these statuses into `fallback(problem)`. */
export const onStatus =
  (statuses, fallback = () => null) =>
  (error) => {
    if (statuses.includes(error.status)) return fallback(error);
    throw error;
  };

/** Return a successful response, whose body is not read yet. `options` go to `fetch`. */
export async function request(path, parameters, { token = currentToken(), type, ...options }) {
  const headers = {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(type && { "Content-Type": type }),
  };
  const response = await fetch(`v1/${path}${query(parameters)}`, { headers, ...options });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Problem(
    response.status,
    body.detail ?? `The gateway answered ${response.status}.`,
    body,
  );
}

async function call(path, parameters, { patienceMs = PATIENCE_MS, signal, ...options }) {
  const timeout = AbortSignal.timeout(patienceMs);
  options.signal = AbortSignal.any([timeout, signal].filter(Boolean));
  try {
    return await (await request(path, parameters, options)).json();
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(
      0,
      `The gateway ${timeout.aborted ? "does not answer" : "cannot be reached"}.`,
    );
  }
}

/** Return a route's JSON, or throw a Problem. */
export const get = (path, parameters = {}, options = {}) =>
  call(path, parameters, { cache: "no-cache", ...options });

/** As `get`, for a route that takes a body. */
export const post = (path, parameters = {}, options = {}) =>
  call(path, parameters, { method: "POST", ...options });
