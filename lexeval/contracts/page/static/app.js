// Showing what the address holds.

import { amend, ask, go, onMove, posed, view } from "./address.js";
import { answerView, problemView, welcomeView } from "./answer.js";
import { abandon, send, stop } from "./asking.js";
import { showContract, startContract } from "./contract.js";
import { byId, count, redraw } from "./dom.js";
import { fillForms, startForms, withName } from "./forms.js";
import { refreshMoney } from "./money.js";
import { get } from "./server.js";

const about = get("api/about");
let shown = { key: undefined, answer: null };

// "Those contracts" are those of the answer in view or, where there is none, of the last one before it.
function askNext(question) {
  const { asked, after } = view();
  ask(question, shown.answer?.status === "answered" ? [...after, asked] : after);
}

const actions = {
  ask: (question) => askNext({ question }),
  again: () => go({}, { fresh: true }),
  choose: (entity) => ask(withName(view().asked, shown.answer.unknown, entity), view().after),
  turnTo: (offset) => go({ offset }),
};

async function showAnswer(fresh) {
  const key = JSON.stringify(posed());
  if (key === shown.key && !fresh) return;
  // A new day or page leaves the forms alone, because the user may be typing the next question.
  const asked = JSON.stringify(view().asked);
  if (asked !== shown.asked) fillForms(view().asked);
  const mine = (shown = { key, asked, answer: null });
  if (posed()) mine.answer = await send({ ...posed(), pay: fresh });
  else mine.answer = await about.then(({ example }) => ({ example, welcome: true }), (error) => ({ problem: error.message }));
  if (mine !== shown) return;
  if (mine.answer.status === "answered" && !mine.answer.follows) amend({ after: [] });
  // A question's own "as of" becomes the page's day, so that the timeline and follow-up questions use it too.
  if (mine.answer.own_day) {
    amend({ as_of: mine.answer.own_day });
    showDay(mine.answer.own_day);
    showContract(false);
  }
  mine.key = JSON.stringify(posed());
  draw();
  abandon();
  if (fresh) byId("answer").querySelector("h2").scrollIntoView({ block: "nearest" });
}

function draw() {
  const { answer } = shown;
  const parts = answer.welcome ? welcomeView(answer.example, actions) : answer.problem ? problemView(answer, actions) : answerView(answer, actions);
  redraw(byId("answer"), parts, { focus: Boolean(document.activeElement.closest("#answer, #progress")) });
  document.title = `${answer.question ?? "Contracts"} · lexeval`;
  byId("announced").textContent = answer.rows?.length ? `${answer.question} ${count(answer.rows.length, "row")}.` : (answer.message ?? "");
}

// Setting the same day again would move the caret of someone who is typing it.
const showDay = (day) => byId("as-of").value === day || (byId("as-of").value = day);

function show({ fresh = false }) {
  const dates = view().dates === "dmy" ? "dmy" : "iso";
  const restyled = dates !== document.body.dataset.dates;
  byId("dates").value = document.body.dataset.dates = dates;
  about.then(({ as_of }) => showDay(view().as_of ?? as_of), () => {});
  if (restyled && shown.answer) draw();
  showAnswer(fresh);
  showContract(restyled);
}

startForms(askNext, about.then(({ clauses }) => clauses, () => []));
startContract();
byId("stop").onclick = stop;
byId("dates").onchange = (event) => (amend({ dates: event.target.value === "dmy" ? "dmy" : null }), show({}));
byId("as-of").onchange = ({ target }) => target.value && target.validity.valid && go({ as_of: target.value, offset: null });
byId("as-of").onblur = ({ target }) => (target.value ? show({}) : go({ as_of: null }));
addEventListener("focus", refreshMoney);
onMove(show);
show({});
refreshMoney();
about.then(({ store, contracts, synthetic }) => {
  byId("store").textContent = `${store} · ${count(contracts, "contract")}`;
  byId("synthetic").hidden = !synthetic;
}, () => {});
