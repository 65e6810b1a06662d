// What code does next with what it has read, and where it got what it writes. This goes by function, never by file.
// analyzer/views/calls.py does the same for `--depth`.

/** Whether the row is the one that serves a route or takes a message. */
const answers = (row) => row.meta.has("serves") || (!row.writes && Boolean(kindCalled(row.kind).carries_messages));

/** The lines of the calls from an entry down to the row's function, each with a dot after it; null if not known. */
function callsFrom(entry, row) {
  const calls = listIn(row, "calls")[listIn(row, "entry").indexOf(entry)];
  return calls === "0" ? "" : calls ? `${calls}.` : null;
}

/** The rows of the row's function, and of the functions that it calls on the way from one of its entries. */
function rowsUnder(model, row) {
  const called = listIn(row, "entry").flatMap((entry) => {
    const above = callsFrom(entry, row);
    if (above === null) return [];
    // A row in a library that the entry's repository calls has no `calls`, so only the entry itself is known to lead there.
    const isBelow = (other) =>
      other.repo === row.repo ? callsFrom(entry, other)?.startsWith(above) : !above && callsFrom(entry, other) === null;
    return model.byEntry.get(entry).filter(isBelow);
  });
  return [...model.deeds(codeNode(row, "function")), ...called];
}

/** The requests and messages that start the code of the row. */
function triggersOf(model, row) {
  return listIn(row, "entry").flatMap((entry) => {
    const isOurs = (other) => other.repo === row.repo || callsFrom(entry, row) === null;
    return model.byEntry
      .get(entry)
      .filter((other) => answers(other) && callsFrom(entry, other) === "" && isOurs(other));
  });
}

/** The writes that follow from these reads if `out`; else the reads that feed these writes. */
function onward(model, rows, out) {
  const next = rows.flatMap((row) => [...rowsUnder(model, row), ...(out ? [] : triggersOf(model, row))]);
  return distinct(next).filter((row) => row.writes === out);
}
