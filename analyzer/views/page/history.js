// Counts by day as a small bar chart. All charts share one time axis, so a flow that fell silent looks it.

const BARS = 24;
const DAY = 86_400_000;

function daysOf(row) {
  const pairs = listIn(row, "days")
    .map((item) => /^(\d{4}-\d\d-\d\d)=(\d+)$/.exec(item))
    .filter(Boolean);
  return pairs.map(([, day, count]) => [Date.parse(day) / DAY, Number(count)]).filter(([day]) => !Number.isNaN(day));
}

function timeAxis(rows) {
  const days = distinct(rows.flatMap((row) => daysOf(row).map(([day]) => day))).sort((one, other) => one - other);
  return days.length > 1 ? { first: days[0], last: days.at(-1) } : null;
}

function historyChart(rows, axis) {
  const days = axis ? rows.flatMap(daysOf) : [];
  if (!days.length) return null;
  const span = axis.last - axis.first + 1;
  const daysInBar = Math.ceil(span / BARS);
  const bars = Array(Math.ceil(span / daysInBar)).fill(0);
  for (const [day, count] of days) bars[bars.length - 1 - Math.floor((axis.last - day) / daysInBar)] += count;
  const tallest = Math.max(1, ...bars);
  const busy = days
    .filter(([, count]) => count)
    .map(([day]) => day)
    .sort((one, other) => one - other);
  const [first, last] = [busy[0], busy.at(-1)].map((day) => day && new Date(day * DAY).toISOString().slice(0, 10));
  const when = !first ? "" : first === last ? ` on ${first}` : ` from ${first} to ${last}`;
  const label = counted(sum(bars), "access", "accesses") + when;
  return svg(
    "svg",
    {
      class: "history",
      role: "img",
      "aria-label": label,
      viewBox: `0 0 ${bars.length} 1`,
      preserveAspectRatio: "none",
    },
    svg("title", {}, label),
    bars.map((count, at) => {
      const height = count && Math.max(0.1, count / tallest);
      return svg("rect", { x: at + 0.1, width: 0.8, y: 1 - height, height });
    }),
  );
}
