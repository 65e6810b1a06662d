// Where the rows come from. The URL says which, so that a reload, Back and Forward each show the rows that they had:
// `url` is an address, `data` holds the rows itself, `rows` names some that were pasted, and none means the page's own.

const LONGEST_LINK = 30_000;
const pastedTexts = new Map();

const sourceOf = ({ url, data, rows }) => fragmentOf({ ...BLANK, url, data, rows });

function parseLoaded(text) {
  const file = nameTablesApart(parseTsv(text));
  if (!file.rows.length && !file.columns.length) throw new Error("it holds no flows");
  return file;
}

async function readSource({ url, data, rows }, downloadOptions) {
  if (url) return parseLoaded(await fetchTsv(url, downloadOptions));
  if (data)
    return parseLoaded(await unpackText(data).catch(because("the link was cut short; ask for the whole of it")));
  if (rows) return parseLoaded(await pastedText(rows));
  return { ...parseTsv(EMBEDDED.tsv), ...EMBEDDED.judged };
}

async function pastedText(name) {
  if (pastedTexts.has(name)) return pastedTexts.get(name);
  const packed = stored("sessionStorage", `rows-${name}`);
  if (!packed) throw new Error("these rows were pasted, and this tab does not have them; share such rows by Copy link");
  return unpackText(packed);
}

/** Shows rows that were pasted or dropped, in a new history entry. Throws if the text is no TSV. */
async function openText(text) {
  parseLoaded(text);
  const name = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
  pastedTexts.set(name, text);
  if (!store("sessionStorage", `rows-${name}`, await packText(text)))
    say("The browser has no room to keep these rows over a reload.");
  go({ ...BLANK, rows: name });
}

/** Rows that were pasted or dropped are in no file that others can reach, so they travel in the link. */
async function share() {
  const state = readState();
  if (state.rows) Object.assign(state, { rows: "", data: await packText(await pastedText(state.rows)) });
  if (fromBase64(state.data).length > LONGEST_LINK)
    return say("Too many rows for a link. Put the TSV in a Gist or at a URL, and open that.");
  const link = new URL(fragmentOf(state), location.href).href;
  const reach = location.protocol === "file:" ? " It works on this computer; host the page to share it." : "";
  try {
    await navigator.clipboard.writeText(link);
    say(`Link copied.${reach}`);
  } catch {
    prompt(`Copy this link.${reach}`, link);
  }
}
