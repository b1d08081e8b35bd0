// Talking to the server. This is the other end of lab/wire.py.

import { TYPES } from "/views/arrays.js";

const token = new URLSearchParams(location.search).get("token");
const LOST =
  "The lab's server is not answering. This page will reconnect if it comes back. If it was " +
  "stopped, run tokenglass lab again and open the address that it prints.";

async function post(question, details, signal) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(details), signal };
  const response = await fetch(`/api/${question}`, request).catch(asLost);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function asLost(error) {
  throw error.name === "AbortError" ? error : new Error(LOST);
}

/** The answer, with each array as a flat typed array that has a `shape`. */
export async function ask(question, details = {}, signal) {
  const bytes = await (await post(question, details, signal)).arrayBuffer().catch(asLost);
  const start = 4 + new DataView(bytes).getUint32(0, true);
  return JSON.parse(new TextDecoder().decode(bytes.slice(4, start)), (_, value) => {
    if (!value?.dtype || !value.shape) return value;
    const length = value.shape.reduce((a, b) => a * b, 1);
    const array = new TYPES[value.dtype](bytes, start + value.offset, length);
    return Object.assign(array, { shape: value.shape });
  });
}

/** Yields the events of a long answer as they come. */
export async function* stream(question, details = {}, signal) {
  const { body } = await post(question, details, signal);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read().catch(asLost)).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.failure) throw new Error(event.failure);
      yield event;
    }
  }
}

/** Calls `onStatus(status, isFresh)` at each change, and reconnects for as long as it takes. */
export async function watchStatus(onStatus, onLost) {
  let connection;
  // A browser allows six connections to a server, so a hidden tab gives its own up.
  document.addEventListener("visibilitychange", () => document.hidden && connection.abort());
  for (;;) {
    connection = new AbortController();
    try {
      let isFresh = true;
      for await (const status of stream("status", {}, connection.signal)) {
        await onStatus(status, isFresh);
        isFresh = false;
      }
      onLost(new Error(LOST));
    } catch (error) {
      if (!connection.signal.aborted) onLost(error);
    }
    await new Promise((wake) => {
      if (document.hidden) document.addEventListener("visibilitychange", wake, { once: true });
      else setTimeout(wake, 1000);
    });
  }
}
