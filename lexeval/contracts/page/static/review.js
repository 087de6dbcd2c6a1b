// A review table: a row for each contract, a column for each question, and each answer a link to its quotation.

import { cite } from "./address.js";
import { button, el, title } from "./dom.js";

const KEYS = ["id", "title", "column", "status", "value", "quote"];

export const isReview = ({ rows }) => rows.every(({ cells }) => Object.keys(cells).length === KEYS.length && KEYS.every((key) => key in cells));

export function reviewView({ rows, sources }) {
  const columns = [...new Set(rows.map(({ cells }) => cells.column))];
  const byContract = new Map();
  for (const row of rows) {
    if (!byContract.has(row.cells.id)) byContract.set(row.cells.id, []);
    byContract.get(row.cells.id).push(row);
  }
  const head = ["Contract", ...columns].map((name) => el("th", { scope: "col" }, String(name)));
  const lines = [...byContract.values()].map((own) => {
    const cells = columns.map((column) => cellView(column, own.find((row) => row.cells.column === column), sources));
    return el("tr", {}, contractView(own[0], sources), cells);
  });
  return el("div", { className: "scroll" }, el("table", { className: "review" }, el("thead", {}, el("tr", {}, head)), el("tbody", {}, lines)));
}

function contractView(row, sources) {
  const open = button({ className: "link" }, () => cite({ contract_id: row.cells.id }), title(String(row.cells.title)));
  return el("td", { className: "name" }, open, el("small", {}, sources[row.sources[0]]?.between));
}

function cellView(column, row, sources) {
  const cell = el("td");
  cell.dataset.label = column;
  if (!row) return cell;
  const { status, value, quote } = row.cells;
  const source = sources[row.sources[0]];
  if (status !== "answered") cell.append(el("span", { className: status === "not_read" ? "badge warn" : "absent" }, String(status).replace("_", " ")));
  else if (source) cell.append(button({ className: "link", title: String(quote) }, () => cite(source), String(value)));
  else cell.append(String(value));
  return cell;
}
