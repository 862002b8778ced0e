// Follows a game through lost connections and restarts, so that each event arrives once.

import { asApiError, backOff, stream } from "../api.js";

const SILENCE_MS = 40_000; // The server sends a heartbeat every 15 seconds.
const HIDDEN_POLL_MS = 4000;

/** Yields every message, from the game's first event to its last. */
export async function* follow(gameId, token, signal, showConnected) {
  let position = { afterVersion: 0 };
  for (let failures = 0; ;) {
    signal.throwIfAborted();
    const connection = new AbortController();
    const hangUp = () => connection.abort();
    const whileConnected = { signal: connection.signal };
    signal.addEventListener("abort", hangUp, whileConnected);
    // Browsers allow six connections to a server, so a hidden tab must not hold one.
    document.addEventListener(
      "visibilitychange",
      () => document.hidden && hangUp(),
      whileConnected,
    );
    let silence = setTimeout(hangUp, SILENCE_MS);
    try {
      const request = { gameId, ...position };
      for await (const update of stream("WatchGame", request, token(), connection.signal)) {
        clearTimeout(silence);
        silence = setTimeout(hangUp, SILENCE_MS);
        failures = 0;
        showConnected(true);
        if (update.game) position = { afterVersion: update.game.version, etag: update.game.etag };
        yield update;
        if (document.hidden && update.game?.phase !== "PHASE_FINISHED") hangUp();
      }
      return;
    } catch (thrown) {
      const error = asApiError(thrown);
      if (!error.passing && error.reason !== "RATE_LIMITED") throw error;
      if (failures > 0) showConnected(false);
      await backOff(failures++);
    } finally {
      clearTimeout(silence);
      hangUp();
    }
    if (document.hidden) await shownOrLater();
  }
}

function shownOrLater() {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(HIDDEN_POLL_MS);
    signal.onabort = resolve;
    document.addEventListener("visibilitychange", resolve, { signal });
  });
}
