// The header's sums. Replies are billed after Stop too, and another tab spends from the same budget.

import { byId, el } from "./dom.js";
import { get } from "./server.js";

let next;

export function showMoney({ model, billed, held, budget, busy }) {
  const sums = budget ? `${billed} billed of ${budget}` : "free";
  const apart = held && el("span", { className: "badge warn" }, `${held} more reserved for requests that may have been billed`);
  byId("money").replaceChildren(el("span", {}, model ? `${model} · ${sums}` : "No model: fixed questions only"), apart || "");
  clearTimeout(next);
  if (busy && budget) next = setTimeout(refreshMoney, 500);
}

export const refreshMoney = () => get("api/money").then(showMoney, () => {});
