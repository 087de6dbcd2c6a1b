// Taking an answer away: all its pages, with its citations.

import { posed, view } from "./address.js";
import { button, el, sentence } from "./dom.js";
import { post } from "./server.js";

const exported = (format) => post(`api/export/${format}`, { ...posed(), dates: view().dates === "dmy" ? "dmy" : "iso" });

async function copy() {
  const typed = async (format, type) => new Blob([await (await exported(format)).text()], { type });
  // The item is made at once, from promises: a browser lets a page copy only during the click.
  await navigator.clipboard.write([new ClipboardItem({ "text/plain": typed("txt", "text/plain"), "text/html": typed("html", "text/html") })]);
  return "Copied, with its citations.";
}

async function save(format) {
  const response = await exported(format);
  const [, download] = response.headers.get("Content-Disposition").match(/"(.+)"/);
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Saved as ${download}.`;
}

export function keepView(answer) {
  const status = el("span", { role: "status" });
  const action = (label, work) =>
    button({ className: "quiet" }, async () => {
      status.textContent = "Working…";
      status.textContent = await work().catch((error) => sentence(error.message));
    }, label);
  const calendar = answer.has_calendar && action("Save calendar", () => save("ics"));
  return el("div", { className: "keep" }, action("Copy", copy), action("Save CSV", () => save("csv")), action("Save document", () => save("html")), calendar, status);
}
