// What amendments have made of a clause: its redline, who made each change, and what could not be applied.

import { cite } from "./address.js";
import { button, day, el, title } from "./dom.js";

// Lines that were wrapped to a page's width are joined. A short line, or a row of a table, keeps its break.
const SHORTEST_WRAPPED = 55;
const unwrapped = (text) =>
  text.trim().replace(/^(.+)\n(?=(.+))/gm, (whole, line, next) => (line.length < SHORTEST_WRAPPED || (line + next).includes("\t") ? whole : `${line} `));
export const quoted = (text) => el("p", { className: "quote" }, unwrapped(text));

export function diffView(diff) {
  return unwrapped(diff).split(/(\[-.*?-\]|\{\+.*?\+\})/s).map((part, i) => (i % 2 ? el(part[0] === "[" ? "del" : "ins", {}, part.slice(2, -2)) : part));
}

// A model's program may put anything under these names.
const records = (value) => (Array.isArray(value) ? value.filter((each) => typeof each?.title === "string") : []);

export function amendmentsView({ current_text, redline, amended_by, not_applied }, row, sources) {
  const name = (amendment) => {
    const source = row.sources.map((number) => sources[number]).find((each) => each.contract_id === amendment.id);
    const when = amendment.date ? day(String(amendment.date)) : "undated";
    return [button({ className: "link" }, () => cite(source ?? { contract_id: amendment.id }), title(amendment.title)), " ", el("time", {}, `(${when})`)];
  };
  const applied = records(amended_by);
  return [
    current_text && [el("h4", {}, "Current text"), quoted(String(current_text))],
    redline && [el("h4", {}, "Changes since it was signed"), el("p", { className: "quote redline" }, diffView(String(redline)))],
    applied.map((each) => el("p", { className: "amended" }, "Amended by ", name(each), applied.length > 1 && each.diff && [": ", diffView(String(each.diff))])),
    records(not_applied).map((each) => el("div", { className: "problem unapplied" }, "Not applied: ", name(each), `, as ${each.reason}.`, quoted(String(each.text ?? "")))),
  ];
}
