// An answer's rows with their citations: a table of facts, or passages.

import { cite } from "./address.js";
import { amendmentsView, diffView, quoted } from "./amended.js";
import { button, count, day, el, sentence, title } from "./dom.js";
import { isReview, reviewView } from "./review.js";

const ISO = /^\d{4}-\d\d-\d\d$/;
const PROSE = ["summary", "text", "changes", "diff"];
const AMENDED = ["current_text", "redline", "amended_by", "not_applied"];
const FACTS = ["current_term_end", "notice_period", "notice_deadline", "governing_law", "added"];
const HEADINGS = { title: "contract", contract_ids: "contracts", renewal_months: "renews every", value: "answer" };
const FIRST_MARKS = 12;

const heading = (key) => sentence(HEADINGS[key] ?? key.replaceAll("_", " "));
const isFact = (key) => key.endsWith("date") || FACTS.includes(key);

export function rowsView(answer) {
  if (isReview(answer)) return reviewView(answer);
  const prose = answer.rows.some(({ cells }) => "answer" in cells || [...PROSE, ...AMENDED].some((key) => key in cells));
  return prose ? answer.rows.map((row) => passageView(row, answer.sources)) : tableView(answer);
}

function tableView({ rows, sources }) {
  const all = [...new Set(rows.flatMap(({ cells }) => Object.keys(cells)))];
  const hidden = all.includes("title") ? ["id", "master_id", "set_by"] : [];
  const keys = all.filter((key) => !hidden.includes(key) && (isFact(key) || rows.some(({ cells }) => cells[key] != null)));
  const line = (row) => {
    const cells = keys.map((key) => {
      const cell = key === "title" ? contractCell(row, sources) : valueView(key, row.cells[key]);
      const made = el("td", { className: key === "title" || key === "name" ? "name" : ISO.test(row.cells[key]) ? "date" : "" }, cell);
      made.dataset.label = heading(key);
      return made;
    });
    return el("tr", {}, cells, el("td", { className: "marks" }, marks(row, sources)));
  };
  const head = [...keys, "source"].map((key) => el("th", { scope: "col" }, heading(key)));
  return el("div", { className: "scroll" }, el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows.map(line))));
}

function contractCell({ cells, sources: numbers }, sources) {
  const source = sources[numbers[0]];
  const name = title(String(cells.title ?? ""));
  if (!source) return name;
  const open = () => cite(cells.id === undefined || cells.id === source.contract_id ? source : { contract_id: cells.id });
  return [button({ className: "link" }, open, name), el("small", {}, source.between)];
}

function valueView(key, value) {
  if (value == null) return isFact(key) ? el("span", { className: "absent" }, "not found") : "";
  if (Array.isArray(value)) return key === "contract_ids" ? String(value.length) : value.map((each, i) => [i ? ", " : "", valueView("", each)]);
  if (typeof value === "object") return Object.entries(value).map(([name, each], i) => [i ? "; " : "", `${name}: `, valueView(name, each)]);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (key === "kind" || key === "role") return el("span", { className: `badge${value === "master" ? " strong" : ""}` }, String(value));
  if (key === "renewal_months") return count(value, "month");
  return ISO.test(value) ? day(value) : key === "term" ? String(value).replaceAll("_", " ") : String(value);
}

function marks(row, sources) {
  const mark = (number) => {
    const source = sources[number];
    const about = { className: "mark", title: `${title(source.title)}: ${source.text}`, ariaLabel: `Open source ${number + 1}` };
    return button(about, () => cite(source), String(number + 1));
  };
  const rest = row.sources.slice(FIRST_MARKS);
  const unfold = () => {
    const made = rest.map(mark);
    more.replaceWith(...made);
    made[0].focus();
  };
  const more = rest.length > 0 && button({ className: "link" }, unfold, `${rest.length} more`);
  return [row.sources.slice(0, FIRST_MARKS).map(mark), more];
}

function passageView(row, sources) {
  const { cells } = row;
  const cited = el("span", { className: "marks" }, marks(row, sources));
  if ("diff" in cells && "older_id" in cells) return changeView(row, sources, cited);
  const source = "text" in cells && sources[row.sources[0]];
  const head = source && el("h3", {}, title(source.title), el("small", {}, source.between, cells.date && [" · ", valueView("date", cells.date)]));
  const known = source ? ["id", "number", "date", "heading", "label"] : [];
  const body = Object.entries(cells).filter(([key]) => ![...known, ...AMENDED].includes(key)).map(([key, value]) => {
    if (key === "text") return quoted(String(value) || (cells.redline ? "(Deleted.)" : ""));
    const label = ![...PROSE, "answer"].includes(key) && el("b", {}, `${heading(key)}: `);
    return el("p", { className: "prose" }, label, key === "diff" ? diffView(String(value)) : valueView(key, value));
  });
  return el("article", {}, head ? [el("div", { className: "head" }, head, cited), body] : [body, cited], amendmentsView(cells, row, sources));
}

function changeView(row, sources, cited) {
  const { cells, sources: numbers } = row;
  const own = numbers.map((number) => sources[number]);
  const otherParties = new Set(own.map((each) => each.between.toLowerCase())).size > 1;
  const side = (id, date) => {
    const source = own.find((each) => each.contract_id === id);
    const about = source && [el("small", {}, title(source.title)), otherParties && el("small", {}, source.between)];
    return el("span", {}, date ? valueView("date", date) : "undated", about);
  };
  const head = el("h3", { className: "pair" }, side(cells.older_id, cells.older_date), el("span", { ariaLabel: "to" }, "→"), side(cells.newer_id, cells.newer_date));
  const said = cells.changes && el("p", { className: "prose" }, String(cells.changes));
  const diff = cells.diff && el("p", { className: "quote diff" }, diffView(String(cells.diff)));
  return el("article", {}, el("div", { className: "head" }, head, cited), el("div", { className: "beside" }, said, diff), amendmentsView(cells, row, sources));
}
