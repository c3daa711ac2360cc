// Two measures' histograms and AUROCs as the ambiguous share of the in-distribution data grows.
"use strict";

Live.mount("share", (card, data) => {
  const { add } = Live;
  const { histograms, auroc } = data.tables;
  const values = (name) => Live.distinct(histograms.map((row) => row[name]));
  const [shares, measures, sets] = [values("share").sort((a, b) => a - b), values("measure"), values("set")];
  const percent = (share) => `${+(100 * share).toFixed(1)}%`;

  const range = { min: 0, max: shares.length - 1, value: 0, show: (i) => percent(shares[i]) };
  const slider = Live.slider(add(card, "uq-controls"), "Ambiguous share", range, draw);
  const panes = add(card, "uq-panes");
  const favourites = Live.distinct(["TU(B/C2)", "EU(C2)", ...measures].filter((name) => measures.includes(name)));
  const panels = favourites.slice(0, 2).map((measure, i) => {
    const pane = add(panes, "");
    const select = Live.select(add(pane, "uq-controls"), i ? "Second measure" : "First measure", draw);
    Live.offer(select, measures, measure);
    return { select, chart: add(pane, "uq-plot uq-histogram") };
  });
  const curves = add(card, "uq-plot uq-curves");
  const readout = add(card, "uq-numbers");
  readout.setAttribute("aria-live", "polite");

  function drawHistograms(chart, measure, share) {
    const rows = histograms.filter((row) => row.measure === measure);
    const traces = sets.map((set, i) => {
      const bins = rows.filter((row) => row.share === share && row.set === set);
      return {
        type: "bar",
        name: set,
        x: bins.map((bin) => (bin.left + bin.right) / 2),
        width: bins.map((bin) => bin.right - bin.left),
        y: bins.map((bin) => bin.density),
        marker: { color: data.palette[i], opacity: 0.6 },
      };
    });
    // The axes hold still while the slider moves. Confident inputs pile up at zero, hence the logarithm.
    const peak = Math.log10(Math.max(...rows.map((row) => row.density)));
    Live.plot(chart, traces, {
      barmode: "overlay",
      hovermode: false,
      xaxis: { title: { text: measure }, range: [Math.min(...rows.map((row) => row.left)), Math.max(...rows.map((row) => row.right))] },
      yaxis: { title: { text: "density" }, type: "log", dtick: 1, range: [peak - 3, peak + 0.1] },
    });
  }

  function draw() {
    const share = shares[slider.valueAsNumber];
    for (const { select, chart } of panels) drawHistograms(chart, select.value, share);
    const shown = Live.distinct(panels.map(({ select }) => select.value));
    const curve = (measure) => auroc.filter((row) => row.measure === measure).sort((a, b) => a.share - b.share);
    const traces = shown.map((name, i) => ({
      name,
      x: curve(name).map((row) => row.share),
      y: curve(name).map((row) => row.auroc),
      mode: "lines+markers",
      line: { dash: i ? "dash" : "solid" },
      marker: { ...Live.style(data, name), size: curve(name).map((row) => (row.share === share ? 13 : 6)), opacity: 1 },
      hovertemplate: "%{y:.3f}",
    }));
    Live.plot(curves, traces, {
      showlegend: true,
      xaxis: { title: { text: "ambiguous share" }, tickformat: ".0%" },
      yaxis: { title: { text: "AUROC" } },
      shapes: [{ type: "line", x0: share, x1: share, yref: "paper", y0: 0, y1: 1, layer: "below", line: { color: "#aaa", width: 1 } }],
    });
    const now = (name) => Live.number(curve(name).find((row) => row.share === share)?.auroc ?? null);
    Live.table(readout, ["measure", `AUROC at ${percent(share)}`], shown.map((name) => [name, now(name)]));
  }
  draw();
});
