// Which seats play in this browser, and with which tokens.

import { call, command } from "../api.js";
import { changePass, findPass } from "../passes.js";

export class Seating {
  #tokens = new Map();

  constructor(pass) {
    this.pass = pass;
  }

  /** An invite can be revoked, so a guest reads with the token of their seat. */
  get reader() {
    return (this.pass.invited && this.tokenOf(this.seats[0])) || this.pass.token;
  }

  get seats() {
    return [...this.#tokens.keys()];
  }

  tokenOf(seat) {
    return this.#tokens.get(seat);
  }

  /** Asks whose seat each token is, as seats can close up or change hands. Returns the game. */
  async refresh() {
    const pass = findPass(this.pass.id) ?? this.pass; // Another tab may have joined.
    const read = (token) => call("GetGame", { gameId: pass.gameId }, token);
    const tokens = new Map();
    for (const token of pass.seats) {
      try {
        tokens.set((await read(token)).yourSeat, token);
      } catch (error) {
        if (error.reason !== "BAD_CREDENTIALS") throw error;
      }
    }
    this.#tokens = tokens;
    const answer = await read(this.reader);
    if (answer.yourSeat !== undefined) tokens.set(answer.yourSeat, this.reader);
    this.hostTokens = answer.tokens;
    return answer;
  }

  async join(name) {
    const { id, gameId, token: invite } = this.pass;
    const { token } = await command("JoinGame", { gameId, name }, invite);
    changePass(id, { seats: [token] });
    await this.refresh();
  }
}
