import { element, fill, table } from "./elements.js";

// Any id with no events gets the list for new visitors.
const STRANGER = "(new visitor)";
const state = { user: null, viewed: null, cart: [], placements: [], params: {}, key: "" };

async function get(route, query = []) {
  const headers = state.key ? { Authorization: `Bearer ${state.key}` } : {};
  const response = await fetch(`v1/${route}?${new URLSearchParams(query)}`, { headers });
  if (response.status === 401) document.getElementById("key").hidden = false;
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

const nameOf = (item) => item.title ?? String(item.item_id);
const note = (text, className = "quiet") => element("p", { className }, text);
const button = (label, onclick, className = "") => element("button", { type: "button", onclick, className }, label);
const named = (item, onclick) => [button(nameOf(item), onclick, "name"), item.title && element("small", {}, item.item_id)];

function change(values) {
  Object.assign(state, values);
  fill("why");
  show();
}

function itemRow(item, onWhy, ...more) {
  const others = state.cart.filter((each) => each.item_id !== item.item_id);
  return element("li", {},
    element("div", {}, named(item, () => change({ viewed: item })), more),
    button("+ Cart", () => change({ cart: [...others, item] })),
    state.user !== null && onWhy && button("Why?", () => onWhy(item)));
}

async function search() {
  const q = document.getElementById("search").value.trim();
  if (!q) return fill("found");
  const found = await get("search", { q }).catch((error) => ({ error }));
  if (q !== document.getElementById("search").value.trim()) return;
  if (found.error) return fill("found", note(found.error.message, "error"));
  const userRow = (user) => element("li", {}, element("div", {},
    button(user.user_id, () => change({ user: user.user_id }), "name"), element("small", {}, `${user.events} events`)));
  const group = (title, rows) => element("div", {}, element("h2", {}, title),
    rows.length ? element("ul", {}, rows) : note("None found."));
  fill("found", element("div", { className: "columns" },
    group("Items", found.items.map((item) => itemRow(item, explain))), group("Users", found.users.map(userRow))));
}

const valuesOf = (placement) => (state.params[placement.name] ??= { ...placement.defaults });
const queryOf = (placement) => (placement ? [["placement", placement.name], ...Object.entries(valuesOf(placement))] : []);

async function explain(item, placement) {
  const ask = (each) => get("explain", [["user", state.user], ["item", item.item_id], ...queryOf(each)]);
  const heading = element("h2", {}, `${nameOf(item)}, for user ${state.user}`);
  try {
    const found = await ask(placement);
    const others = await Promise.all(state.placements.filter((each) => !placement && each.page === "recommend").map((each) =>
      ask(each).then((reply) => reply.summary, (error) => error.message).then((text) => note(`In ${each.name}: ${text}`))));
    const causes = found.causes.slice(0, 8).map((cause) =>
      [cause.because_title ?? cause.because ?? cause.label ?? cause.kind, cause.contribution.toPrecision(3)]);
    fill("why", heading, note(found.summary, ""), others, causes.length && table(["Because of", "Adds to the score"], causes));
  } catch (error) {
    fill("why", heading, note(error.message, "error"));
  }
  document.getElementById("why").scrollIntoView({ block: "nearest" });
}

function reasonOf(item) {
  // A reason is an id, or else words such as "in your cart".
  if (item.reason?.includes(" ") && !item.reason.startsWith("user ")) return item.reason;
  return item.reason && item.reason !== item.source ? `because of ${item.reason_title ?? item.reason}` : item.source;
}

function list(title, route, query, placement) {
  const body = element("div", {}, note("Loading…"));
  const values = placement && valuesOf(placement);
  async function load() {
    const names = Object.keys(placement?.params ?? {});
    const missing = names.filter((name) => !values[name]);
    if (missing.length) return body.replaceChildren(note(`Enter ${missing.join(" and ")} to see this list.`));
    try {
      const reply = await get(route, [...query, ...queryOf(placement), ["reasons", true], ["preview", true]]);
      const explains = route === "recommend" && !state.cart.length && ((item) => explain(item, placement));
      const rows = reply.items.map((item) => itemRow(item, explains, note(reasonOf(item))));
      const notices = state.user === null && !state.cart.length && route === "recommend" ? [] : reply.notices;
      body.replaceChildren(element("ol", {}, rows), ...notices.map((notice) => note(notice, "warning")),
        note(`${reply.model}, run ${reply.run_id}${reply.arm ? ", their arm of the experiment" : ""}`));
    } catch (error) {
      body.replaceChildren(note(error.message, "error"));
    }
  }
  const inputs = Object.entries(placement?.params ?? {}).map(([name, type]) => element("label", {}, name,
    element("input", { value: values[name] ?? "", placeholder: type, onchange: (event) => { values[name] = event.target.value; load(); } })));
  load();
  return element("section", { className: "card" }, element("h2", {}, title), inputs, body);
}

function show() {
  const { user, viewed, cart } = state;
  const chip = (kind, name, values) => element("span", { className: "chip" }, element("small", {}, kind), name,
    element("button", { type: "button", ariaLabel: `Remove ${name}`, onclick: () => change(values) }, "×"));
  fill("asker",
    user === null ? note("Search for a user to see their lists, or click an item to see its page.") : chip("User", user, { user: null }),
    viewed && chip("Viewing", nameOf(viewed), { viewed: null }),
    cart.map((item) => chip("In cart", nameOf(item), { cart: cart.filter((each) => each !== item) })));

  const who = user === null ? [] : [["user", user]];
  const asker = who.length || cart.length ? [...who, ...cart.map((item) => ["item", item.item_id])] : [["user", STRANGER]];
  const title = `For ${user === null ? "a new visitor" : `user ${user}`}${cart.length ? " with this cart" : ""}`;
  const page = viewed && [...who, ["item", viewed.item_id]];
  const placed = (each) => {
    const name = `Placement: ${each.name}`;
    if (each.page === "recommend") return list(name, "recommend", asker, each);
    if (viewed) return list(name, "similar", [...page, ["together", each.page === "together"]], each);
    return element("section", { className: "card" }, element("h2", {}, name), note("Click an item to see this list."));
  };
  fill("lists", list(title, "recommend", asker),
    viewed && list(`Similar to ${nameOf(viewed)}`, "similar", page),
    viewed && state.has_baskets && list(`Bought with ${nameOf(viewed)}`, "similar", [...page, ["together", true]]),
    state.placements.map(placed));
  search();
}

async function start() {
  show();
  try {
    const status = await get("status");
    document.getElementById("key").hidden = true;
    const warnings = [...status.trouble, ...status.warnings.map((each) => `${each.detail ?? each.name} ${each.fix}`)];
    fill("warnings", warnings.length ? warnings.map((text) => note(text, "warning")) : note("None."));
    fill("runs", table(["Run", "Model", "Built (UTC)", "Events", "Users"], status.runs.map((run) => [
      `${run.run_id}${status.serving.includes(run.run_id) ? " (live)" : ""}`, run.model,
      run.built_at.slice(0, 16).replace("T", " "), run.events?.toLocaleString("en"), run.users?.toLocaleString("en")])));
    change({ placements: status.placements, has_baskets: status.has_baskets });
  } catch (error) {
    fill("warnings", note(error.message, "error"));
  }
}

let typing;
document.getElementById("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, 200);
});
document.getElementById("key").addEventListener("submit", (event) => {
  event.preventDefault();
  state.key = event.target.key.value.trim();
  start();
});
start();
