// Requests to this server. Addresses are relative to the page's base.

import { withKey } from "./key.js";

const UNREACHABLE = "The server cannot be reached. Check that it is running.";
const SIGNED_OUT = "Your sign-in has ended. Reload the page to sign in again.";
const RETRY_MILLISECONDS = [300, 1000, 3000];

/** The last change with its idempotency key, if it may or may not have been made. Asking for it again is a repeat. */
let unanswered;

export class Refusal extends Error {
  /** `retryAfter` is how many seconds the server asks us to wait. */
  constructor(message, status = 0, retryAfter = 0) {
    super(message);
    Object.assign(this, { status, retryAfter });
  }

  /** Whether asking again may help. */
  get passing() {
    return [0, 429].includes(this.status) || this.status >= 500;
  }
}

/** The answer's JSON, or else its text, or `asFile` a File. A `body` that is neither text nor a file goes as JSON. */
export function request(url, { method = "GET", body, ...options } = {}) {
  const isFile = body instanceof Blob;
  const sending = method !== "GET" && url.startsWith("api/") && !isFile ? sendChange : send;
  return sending(url, { method, body: typeof body === "object" && !isFile ? JSON.stringify(body) : body, ...options });
}

/** Repeats a change whose answer is lost, under one key, so that the server makes it once. */
async function sendChange(url, options) {
  const change = `${options.method} ${url} ${options.body}`;
  // randomUUID is offered only on localhost and HTTPS.
  if (unanswered?.change !== change) unanswered = { change, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const headers = { ...options.headers, "Idempotency-Key": unanswered.key };
  for (const pause of [...RETRY_MILLISECONDS, null]) {
    try {
      const answer = await send(url, { ...options, headers });
      unanswered = undefined;
      return answer;
    } catch (error) {
      if (!error.passing) unanswered = undefined;
      if (!pause || ![0, 502, 504].includes(error.status)) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}

async function send(url, { key, asFile, ...options }) {
  let response, text;
  try {
    response = await fetch(withKey(url, key), options);
    if (asFile && response.ok) return await fileIn(response);
    text = await response.text();
  } catch {
    throw new Refusal(UNREACHABLE);
  }
  const answer = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  if (response.ok) return answer;
  if (response.status === 401) throw new Refusal(SIGNED_OUT, 401);
  const message = answer.detail ?? (response.status > 500 ? UNREACHABLE : "The server failed; its log says why.");
  throw new Refusal(
    message[0].toUpperCase() + message.slice(1),
    response.status,
    Number(response.headers.get("retry-after")) || 0,
  );
}

async function fileIn(response) {
  const name = response.headers.get("content-disposition").split("filename*=UTF-8''")[1];
  return new File([await response.blob()], decodeURIComponent(name));
}

export const post = (url, body) => request(url, { method: "POST", body });
