// A table's columns in the list, each with how many flows write and read it. A click shows those flows.

function columnSection(model, table) {
  const columns = model.columnsOf(table);
  if (!columns.length) return null;
  const item = (column) => {
    const status = model.findingsOf(column)[0]?.status;
    const name = column.slice(table.length + 1);
    return html(
      "li",
      { class: "column" },
      nodeButton(column, { class: "link" }, name === "?" ? "columns that cannot be told" : breakable(name)),
      status && badge(status),
      html("span", { class: "detail" }, columnUse(model.uses(column))),
    );
  };
  return section("Columns", columns.filter((column) => !column.endsWith("#?")).length, itemList(columns, item));
}

function columnUse(rows) {
  const live = rows.filter((row) => !row.ranOnce);
  const named = live.filter((row) => !row.meta.has("all columns"));
  const [writes, unnamed] = [named.filter((row) => row.writes).length, live.length - named.length];
  const counts = [
    writes && counted(writes, "writer"),
    named.length > writes && counted(named.length - writes, "reader"),
    unnamed && `${unnamed} with all columns`,
  ];
  return counts.filter(Boolean).join(" · ") || (rows.length ? "only in migrations" : "no flow found");
}

/** What a column's own lists may be missing. */
function columnNote(model, column) {
  const table = tableOf(column);
  const unknown = `${table}#?`;
  const count = column !== unknown && model.uses(unknown).length;
  return html(
    "p",
    {},
    "A column of ",
    nodeButton(table, { class: "link" }, table),
    ". ",
    count && [nodeButton(unknown, { class: "link" }, counted(count, "more flow")), " of that table may use it."],
  );
}
