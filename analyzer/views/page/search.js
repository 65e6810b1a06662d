// The search box: every resource, column, repository, file, function and entry point, by any words of its name.

const RESULTS_SHOWN = 40;

function findNodes(model, query) {
  const wanted = query.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const matches = (text) => words.every((word) => text.includes(word));
  const aliases = (rows) => distinct(rows.map((row) => row.meta.get("also"))).join(" ");
  model.searchable ??= [
    ...[...model.repos].map((node) => [node, ""]),
    ...[...model.byResource]
      .sort(([one], [other]) => one.startsWith("http:") - other.startsWith("http:"))
      .map(([node, rows]) => [node, aliases(rows)]),
    ...[model.bySubject, model.byCode, model.byEntry, model.byColumn].flatMap((nodes) =>
      [...nodes.keys()].map((node) => [node, ""]),
    ),
  ].map(([node, also]) => ({ node, name: node.toLowerCase(), text: `${node} ${also}`.toLowerCase() }));
  const found = model.searchable.filter(({ text }) => matches(text));
  const rank = ({ name }) =>
    name === wanted ? 0 : name.endsWith(`:${wanted}`) ? 1 : matches(name.slice(name.indexOf(":") + 1)) ? 2 : 3;
  return distinct(found.sort((one, other) => rank(one) - rank(other)).map(({ node }) => node));
}

function watchSearch(currentModel) {
  const [input, list] = [byId("search"), byId("results")];
  let [found, active] = [[], 0];

  const close = () => {
    list.hidden = true;
    input.setAttribute("aria-expanded", "false");
    input.removeAttribute("aria-activedescendant");
  };
  const choose = (node) => {
    input.value = "";
    close();
    byId("viewport").focus();
    go({ ...UNFOCUSED, focus: node, kind: "", verdict: "" });
  };
  const option = (node, at) => {
    const { prefix, above, title } = currentModel().describe(node);
    const attributes = { id: `result-${at}`, role: "option", "aria-selected": at === active, style: tinted(prefix) };
    return html(
      "li",
      { ...attributes, onclick: () => choose(node) },
      html("strong", {}, prefix ? node : title),
      html("small", {}, above),
    );
  };
  const show = () => {
    const rest = found.length
      ? found.length > RESULTS_SHOWN && `${found.length - RESULTS_SHOWN} more: type another word`
      : "No match";
    setChildren(list, found.slice(0, RESULTS_SHOWN).map(option), rest && html("li", { class: "rest" }, rest));
    list.hidden = false;
    input.setAttribute("aria-expanded", "true");
    input.setAttribute("aria-activedescendant", `result-${active}`);
    list.children[active].scrollIntoView({ block: "nearest" });
  };

  input.addEventListener("input", () => {
    [found, active] = [input.value.trim() ? findNodes(currentModel(), input.value) : [], 0];
    if (input.value.trim()) show();
    else close();
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") byId("viewport").focus();
    if (list.hidden || !found.length) return;
    if (event.key === "Enter") choose(found[active]);
    if (!step) return;
    event.preventDefault();
    const count = Math.min(found.length, RESULTS_SHOWN);
    active = (active + step + count) % count;
    show();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
}
