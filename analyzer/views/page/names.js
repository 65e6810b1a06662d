// When two resource names are one resource, by the rules of docs/format.md.

const HOLE = /(?:\$\{[^}]*\}|\*)+/g;

const tableOf = (name) => /^(db:.+)#[^#]+$/.exec(name)?.[1] ?? name;

function isVague(name) {
  const rest = name.slice(name.indexOf(":") + 1);
  const solid = rest.replace(HOLE, "");
  return name.includes(":") && (rest === "?" || (solid !== rest && /^[:/._\- ]*$/.test(solid)));
}

/** `db:?` and `redis:*` say too little to link two pieces of code. */
const isNameless = (name) => /[?*]/.test(name) && isVague(name) && !name.includes("${");

function fits(pieces, text) {
  const [head, tail] = [pieces[0], pieces.at(-1)];
  const end = text.length - tail.length;
  if (head.length > end || !text.startsWith(head) || !text.endsWith(tail)) return false;
  let at = head.length;
  for (const piece of pieces.slice(1, -1)) {
    at = text.indexOf(piece, at);
    if (at < 0 || (at += piece.length) > end) return false;
  }
  return true;
}

/** For each resource, the others that are one with it through a pattern or an `also`. */
function findNamesakes(rowsByResource) {
  const bySpelling = new Map();
  for (const [resource, rows] of rowsByResource) {
    const others = distinct(rows.map((row) => row.meta.get("also"))).flatMap((list) => list?.split(" | ") ?? []);
    for (const name of distinct([resource, ...others])) if (!isNameless(name)) add(bySpelling, name, resource);
  }
  const pairs = new Map();
  const join = (one, other) => {
    for (const left of bySpelling.get(one)) {
      for (const right of bySpelling.get(other)) {
        if (left === right) continue;
        add(pairs, left, right);
        add(pairs, right, left);
      }
    }
  };
  for (const name of bySpelling.keys()) join(name, name);
  // A scan has led each call to its one route already; `/users/*` is not `/users/search`.
  const open = [...bySpelling.keys()].filter((name) => !name.startsWith("http:") && !isVague(name));
  for (const names of groupBy(open, (name) => splitNode(name)[0]).values()) {
    const globs = names.map((name) => name.replace(HOLE, "*"));
    globs.forEach((glob, at) => {
      const pieces = glob.split("*");
      if (pieces.length > 1) globs.forEach((text, other) => fits(pieces, text) && join(names[at], names[other]));
    });
  }
  return new Map([...pairs].map(([name, others]) => [name, distinct(others)]));
}
