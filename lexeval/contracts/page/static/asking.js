// A question from its sending to its answer.

import { byId, el } from "./dom.js";
import { refreshMoney, showMoney } from "./money.js";
import { lines, post } from "./server.js";

const STOPPED = "Stopped. Requests that were already sent are billed and their replies are saved, so asking again does not pay for them twice.";
let running = null;

export const stop = () => running?.abort();

export function abandon() {
  stop();
  running = null;
  byId("progress").hidden = true;
  byId("answer").ariaBusy = "false";
}

// The answer, or `{ problem }`; nothing if another question has taken this one's place.
export async function send(body) {
  abandon();
  const mine = (running = new AbortController());
  const began = Date.now();
  const clock = setInterval(() => running === mine && showWait(Math.floor((Date.now() - began) / 1000)), 200);
  byId("steps").replaceChildren(el("li", {}, "Reading the question"));
  byId("notices").replaceChildren();
  byId("answer").ariaBusy = "true";
  const outcome = await follow(body, mine.signal).catch((error) => {
    refreshMoney();
    return { problem: mine.signal.aborted ? STOPPED : error.message, again: mine.signal.aborted };
  });
  clearInterval(clock);
  return running === mine ? outcome : null;
}

function showWait(seconds) {
  if (byId("progress").hidden) Object.assign(byId("progress"), { hidden: false }).scrollIntoView({ block: "nearest" });
  byId("waited").textContent = seconds ? `${seconds} s` : "";
}

async function follow(body, signal) {
  for await (const event of lines(await post("api/ask", body, signal))) {
    showMoney(event.money);
    if (event.error) return { problem: event.error, again: event.again };
    if (event.step) byId("steps").append(el("li", {}, event.step));
    if (event.notice) byId("notices").append(el("li", { className: "problem" }, event.notice));
    if (event.answer) return event.answer;
  }
  throw new Error("The connection closed before the answer was complete. The terminal that runs `lexeval contracts serve` may say why.");
}
