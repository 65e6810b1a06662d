// Two repositories that each create `users` have two tables. `dfg render` has already named them apart, as
// `db:users (blog)`; this does the same for rows that are loaded here, from their `# dfg-schema` lines.

const ORMS = new Set(EMBEDDED.orms);
const comparePaths = new Intl.Collator("en", { numeric: true }).compare;

function inMigrationOrder(one, other) {
  const by = (value) => value(one) - value(other);
  const byNumber = (key) => by((change) => Number(change.get(key) ?? 0));
  return (
    by((change) => change.get("origin") === "migration") ||
    byNumber("sequence") ||
    comparePaths(one.get("path"), other.get("path")) ||
    byNumber("line") ||
    byNumber("step") ||
    by((change) => change.get("action") === "create")
  );
}

/** For each table, the repositories whose migrations or SQL files leave it standing. */
function tableOwners(changes) {
  const owners = new Map();
  for (const [repo, history] of groupBy(changes, (change) => change.get("repo"))) {
    const standing = new Map();
    for (const change of history.filter((each) => each.get("origin") !== "model").sort(inMigrationOrder)) {
      const [action, table] = [change.get("action"), change.get("resource")];
      const made = action === "create" ? table : change.get("renamed_to");
      if (action === "drop" || action === "rename") standing.delete(table);
      if (made && !standing.has(made)) standing.set(made, change);
    }
    for (const [table, change] of standing)
      if (change.get("origin") === "migration" || /\.sql(\.|$)/i.test(change.get("path"))) add(owners, table, repo);
  }
  return owners;
}

function isByOrm(row) {
  const [library, how] = row.meta.get("rule")?.split(".") ?? [];
  return row.kind === "db" && ORMS.has(library) && !["text", "execute"].includes(how) && row.operation !== "SQL";
}

/** For each name that stands for several tables, a map from repository to the first one that uses its database. */
function findHomes(file) {
  const database = (repo) => file.repositories.get(repo)?.get("database");
  const sorted = [...file.repositories.keys()].sort();
  const homeOf = (repo) => (database(repo) ? sorted.find((other) => database(other) === database(repo)) : repo);
  const pairsOf = (repos) => {
    const homes = distinct(repos.map(homeOf)).sort();
    return homes.flatMap((home, at) => homes.slice(at + 1).map((other) => `${home}\t${other}`));
  };
  const changes = file.schema.filter((change) => ["table", "view"].includes(change.get("kind") ?? "table"));
  const separate = [...tableOwners(changes)].filter(([, repos]) => pairsOf(repos).length);

  // An ORM's own tables, such as `auth_group`, are in each of the databases that are known to be separate.
  const apart = new Set(separate.flatMap(([, repos]) => pairsOf(repos)));
  const defined = new Set(
    changes.filter((each) => each.get("action") === "create").map((each) => each.get("resource")),
  );
  const undefinedUses = file.rows.filter((row) => isByOrm(row) && !defined.has(row.resource) && !isVague(row.resource));
  for (const [table, rows] of groupBy(undefinedUses, (row) => row.resource)) {
    const repos = distinct(rows.map((row) => row.repo));
    const pairs = pairsOf(repos);
    if (pairs.length && pairs.every((pair) => apart.has(pair))) separate.push([table, repos]);
  }
  return new Map(separate.map(([table, repos]) => [table, new Map(repos.map((repo) => [repo, homeOf(repo)]))]));
}

/** A repository that has no such table of its own could mean any of them, so its rows are `also` on each. */
function nameTablesApart(file) {
  const homes = findHomes(file);
  for (const row of [...file.rows, ...file.columns]) {
    const table = tableOf(row.resource);
    const found = homes.get(table);
    const named = (home) => `${table} (${home})${row.resource.slice(table.length)}`;
    if (found?.has(row.repo)) row.resource = named(found.get(row.repo));
    else if (found)
      row.meta.set("also", [...listIn(row, "also"), ...distinct(found.values()).sort().map(named)].join(" | "));
  }
  return file;
}
