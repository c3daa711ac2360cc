// The recorded scores of every measure, one setting at a time, beside the published ones.
"use strict";

Live.mount("results", (card, data) => {
  const { element, add, number } = Live;
  const names = {
    task: "Task",
    metric: "Score",
    posterior: "Posterior",
    architecture: "Network",
    dataset: "Trained on",
    against: "Against",
    predictor: "Predictor",
    severity: "Severity",
    setting: "Setting",
  };
  const controls = add(card, "uq-controls");
  const selects = Object.entries(names).map(([column, name]) => [column, Live.select(controls, name, draw)]);
  const title = add(card, "uq-identity"); // A closed menu cuts a long choice short.
  const chart = add(card, "uq-plot uq-tall");
  const note = add(card, "uq-hint");
  note.setAttribute("aria-live", "polite");
  const table = add(card.appendChild(element("details", {}, element("summary", {}, "The numbers"))), "uq-numbers");

  // Each menu offers only what the menus before it leave, so that no choice comes up empty.
  function chosen(first) {
    let rows = data.tables.results;
    for (const [column, select] of selects) {
      const text = (row) => String(row[column] ?? "");
      const values = Live.distinct(rows.map(text));
      Live.offer(select, values, first ? text(first) : select.value, (value) => value || "none");
      select.parentNode.hidden = values.length === 1 && values[0] === "";
      rows = rows.filter((row) => text(row) === select.value);
    }
    return rows;
  }

  function show(rows) {
    const column = (name) => rows.map((row) => row[name]);
    const styles = rows.map((row) => Live.style(data, row.measure));
    const reach = (end) => rows.map((row) => (row[end] === null ? null : Math.abs(row[end] - row.ours)));
    const points = { y: column("measure"), mode: "markers", hovertemplate: "%{y}: %{x:.3f}" };
    const published = rows.some((row) => row.published !== null);
    const ours = {
      ...points,
      name: "ours",
      x: column("ours"),
      marker: { size: 10, color: styles.map((style) => style.color), symbol: styles.map((style) => style.symbol) },
      error_x: { array: reach("high"), arrayminus: reach("low"), color: "#888", thickness: 1.5, width: 0 },
    };
    const theirs = { ...points, name: "published", x: column("published"), marker: { size: 9, color: "#222", symbol: "circle-open" } };
    Live.plot(chart, published ? [ours, theirs] : [ours], {
      showlegend: true,
      xaxis: { title: { text: rows[0].metric ?? "AUROC" } },
      yaxis: { type: "category", range: [rows.length - 0.5, -0.5], dtick: 1, categoryorder: "array", categoryarray: points.y },
    });
    title.textContent = selects
      .filter(([, select]) => select.value)
      .map(([column, select]) => `${names[column]}: ${select.value}`)
      .join(" · ");
    note.textContent = published ? "Open circles are the figures published for ResNet-18." : "This chart has no published figures. A claim's card may quote some.";
    const numbers = ["ours", "low", "high", "published"];
    Live.table(table, ["", ...numbers], rows.map((row) => [row.measure, ...numbers.map((name) => number(row[name]))]));
  }

  function draw() {
    show(chosen());
  }
  show(chosen(data.tables.results.find((row) => row.published !== null)));
});
