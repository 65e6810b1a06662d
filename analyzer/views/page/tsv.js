// Reads the flow TSV by the rules of docs/format.md, so that rows can be pasted in with no Python at hand.

const RESOURCE_PREFIXES = new Set(EMBEDDED.resourcePrefixes);
const SOURCE_FILE = new RegExp(EMBEDDED.sourceFile, "i");
const HEADER_ROW = /^\W*(source|from)\W*\t\W*(edge|label)\W*\t\W*(target|to)\W*(\t.*)?$/i;
const TITLE_LINES = 10;
const LIKENESS = { resource: 0, resourceOrFile: 1, unfamiliar: 2, code: 3 };

function splitNode(node) {
  const match = /^([^:\\]+):(?!:)/.exec(node);
  return match ? [match[1], node.slice(match[0].length)] : ["", node];
}

function likenessToCode(node) {
  const [prefix, rest] = splitNode(node);
  const isFile = SOURCE_FILE.test(rest);
  if (["src", "dst"].includes(prefix) && !isFile) return null;
  if (RESOURCE_PREFIXES.has(prefix.toLowerCase()))
    return isFile || rest === "*" ? LIKENESS.resourceOrFile : LIKENESS.resource;
  return isFile || !prefix || prefix === "app" ? LIKENESS.code : LIKENESS.unfamiliar;
}

/** Null when the row does not say which end is code. */
function sourceIsCode(source, target, caller, line) {
  if (caller.includes(".") && (line || SOURCE_FILE.test(caller))) {
    const inSource = source.endsWith(`:${caller}`);
    if (inSource !== target.endsWith(`:${caller}`)) return inSource;
  }
  const [left, right] = [likenessToCode(source), likenessToCode(target)];
  if (left === null || right === null || left === right) return null;
  return Math.min(left, right) <= LIKENESS.unfamiliar ? left > right : null;
}

function unquote(text) {
  let cell = text.trim();
  if (cell.length > 1 && cell.startsWith('"') && cell.endsWith('"'))
    cell = cell.slice(1, -1).replaceAll('""', '"').trim();
  return /^'[#=+\-@"']/.test(cell) ? cell.slice(1) : cell;
}

/** Free text is kept under the empty key. */
function parseMetadata(text) {
  const pairs = new Map();
  for (const part of text ? text.split(", ") : []) {
    const plain = part.replaceAll(",\u00a0", ", ").trim();
    const match = /^([A-Za-z][\w -]{0,39}): +(.*)$/.exec(plain);
    const [key, value] = match ? match.slice(1) : ["", plain];
    pairs.set(key, pairs.has(key) ? `${pairs.get(key)}, ${value}` : value);
  }
  return pairs;
}

function parseRow([source, label, target, weightText = "", text = "", ...more]) {
  if (!source || !target) throw new Error("expected source, edge and target, separated by tabs");
  if (more.some(Boolean)) throw new Error("more than five columns");
  if (weightText.includes(": ") && !text) [weightText, text] = ["", weightText];
  const weight = weightText ? Number(weightText.replace(",", ".")) : 1;
  if (!(weight >= 0 && weight < Infinity)) throw new Error("the weight (fourth column) is not a number from 0 up");
  const [, caller = "", line = 0, operation = label] = /^(.*?)(?::(\d{1,9}))? \(([^()]+)\)$/.exec(label) ?? [];
  const direction = sourceIsCode(source, target, caller, line);
  const [writes, oriented] = [direction !== false, direction !== null];
  const [code, resource] = (writes ? [source, target] : [target, source]).map((name) => name.replaceAll("\u00a0", " "));
  const [prefix, rest] = splitNode(code);
  const repo = oriented && (rest === "*" || rest === caller || SOURCE_FILE.test(rest)) ? prefix : "";
  const meta = parseMetadata(text);
  return {
    code,
    resource,
    writes,
    oriented,
    repo,
    label,
    caller,
    operation,
    weight,
    meta,
    line: Number(line),
    path: repo ? rest : code,
    owner: repo || code,
    kind: splitNode(resource)[0],
    verdict: VERDICTS.has(meta.get("verdict")) ? meta.get("verdict") : "",
    ranOnce: meta.get("migration") === "yes" && !meta.has("view"),
    uncertain: meta.has("may") || meta.has("guess"),
  };
}

const listIn = (row, key) => row.meta.get(key)?.split(" | ") ?? [];

/** Throws an error that names the first line that is no row. */
function parseTsv(text) {
  const file = { rows: [], columns: [], repositories: new Map(), unread: [], schema: [] };
  const lines = text.normalize("NFC").split(/\r\n?|\n/);
  const header = lines.slice(0, TITLE_LINES).findIndex((line) => HEADER_ROW.test(line));
  lines.forEach((line, at) => {
    const cells = line.split("\t").map(unquote);
    if (/^[\s"]*#/.test(line)) return addRecord(file, cells[0]);
    if (!cells.some(Boolean) || HEADER_ROW.test(line) || (at < header && !cells[2])) return;
    try {
      file.rows.push(parseRow(cells));
    } catch (error) {
      throw new Error(`line ${at + 1}: ${error.message}`);
    }
  });
  return withColumnsApart(file);
}

/** A table's name may hold `#`. So a row is a column's only if its scan says so, or its log also has the table. */
function withColumnsApart(file) {
  const isScan = [...file.repositories.values()].some((each) => each.get("columns") === "yes");
  const logged = new Set(file.rows.filter((row) => row.meta.has("count")).map((row) => row.resource));
  const parts = groupBy(file.rows, ({ resource }) => {
    const table = tableOf(resource);
    return table !== resource && (isScan || logged.has(table));
  });
  return { ...file, rows: parts.get(false) ?? [], columns: parts.get(true) ?? [] };
}

function addRecord(file, comment) {
  const [, kind, text] = /^#\s*dfg-(repository|unread|schema):? +(.*)/.exec(comment) ?? [];
  const fields = parseMetadata(text);
  if (kind === "repository") file.repositories.set(fields.get("name"), fields);
  else if (kind) file[kind].push(fields);
}
