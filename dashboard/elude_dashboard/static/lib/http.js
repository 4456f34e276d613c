// Requests to this server. Addresses are relative to the page's base.

import { withKey } from "./key.js";

const UNREACHABLE = "The server cannot be reached. Check that it is running.";
const SIGNED_OUT = "Your sign-in has ended. Reload the page to sign in again.";

export class Refusal extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }

  /** Whether asking again may help. */
  get passing() {
    return this.status === 0 || this.status >= 500;
  }
}

/** The answer's JSON, or else its text. A `body` that is not text already goes as JSON. */
export async function request(url, { method = "GET", body, headers, key } = {}) {
  let response, text;
  try {
    response = await fetch(withKey(url, key), {
      method,
      headers,
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    text = await response.text();
  } catch {
    throw new Refusal(UNREACHABLE);
  }
  const answer = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  if (response.ok) return answer;
  if (response.status === 401) throw new Refusal(SIGNED_OUT, 401);
  const message = answer.detail ?? (response.status > 500 ? UNREACHABLE : "The server failed; its log says why.");
  throw new Refusal(message[0].toUpperCase() + message.slice(1), response.status);
}

export const post = (url, body) => request(url, { method: "POST", body });
