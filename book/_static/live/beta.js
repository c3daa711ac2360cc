// A Beta posterior over a coin: its exact measures, and what N samples make of them.
"use strict";

Live.mount("beta", (card, data) => {
  const { add, number } = Live;
  const most = 50;
  const controls = add(card, "uq-controls");
  const heads = Live.slider(controls, "Heads seen", { min: 0, max: 29, value: 1 }, redraw);
  const tails = Live.slider(controls, "Tails seen", { min: 0, max: 29, value: 2 }, redraw);
  const shapes = () => [heads.valueAsNumber + 1, tails.valueAsNumber + 1];
  const size = Live.slider(controls, "Samples N", { min: 2, max: most, value: 10 }, draw);
  const panes = add(card, "uq-panes");
  const [density, bias] = [add(panes, "uq-plot uq-density"), add(panes, "uq-plot uq-bias")];
  const table = add(card, "uq-numbers");
  Live.button(add(card, "uq-buttons"), "Draw new samples", redraw);
  add(card, "uq-hint", "The posterior is Beta(heads + 1, tails + 1). Dotted lines are the exact values. The mean estimate is the expectation over all draws of N samples.");

  let draws;
  function redraw() {
    // For a whole shape, a Gamma variable is a sum of exponential ones.
    const gamma = (shape) => Live.sum(Array.from({ length: shape }, () => -Math.log(1 - Math.random())));
    const [a, b] = shapes();
    draws = Array.from({ length: most }, () => 1 / (1 + gamma(b) / gamma(a)));
    draw();
  }

  function drawDensity(a, b, coins) {
    const factorial = (n) => (n < 2 ? 1 : n * factorial(n - 1));
    const scale = factorial(a + b - 1) / factorial(a - 1) / factorial(b - 1);
    const x = Array.from({ length: 201 }, (_, i) => i / 200);
    const y = x.map((p) => scale * p ** (a - 1) * (1 - p) ** (b - 1));
    const ticks = { symbol: "line-ns-open", size: 16, color: "#222" };
    Live.plot(
      density,
      [
        { x, y, name: `Beta(${a}, ${b})`, mode: "lines", fill: "tozeroy", line: { color: data.palette[0] } },
        { x: coins, y: coins.map(() => 0), name: "samples", mode: "markers", marker: ticks, cliponaxis: false },
      ],
      { hovermode: false, xaxis: { title: { text: "probability of heads" }, range: [0, 1], ticks: "outside", ticklen: 9, tickcolor: "#fff" }, yaxis: { title: { text: "density" }, rangemode: "tozero" } },
    );
  }

  function drawBias({ exact, expected }, n) {
    const sizes = Array.from({ length: most - 1 }, (_, i) => i + 2);
    const curves = sizes.map(expected);
    const traces = ["EU(C2)", "EU(B3)", "EU(C3)"].flatMap((name) => {
      const { color, symbol } = Live.style(data, name);
      return [
        { x: sizes, y: curves.map((values) => values[name]), mode: "lines", line: { color }, showlegend: false },
        { x: [2, most], y: [exact[name], exact[name]], mode: "lines", line: { color, dash: "dot", width: 1.5 }, showlegend: false },
        { x: [n], y: [expected(n)[name]], name, mode: "markers", marker: { color, symbol, size: 10 } },
      ];
    });
    Live.plot(bias, traces, {
      hovermode: false,
      xaxis: { title: { text: "samples N" }, type: "log", tickvals: [2, 5, 10, 20, 50] },
      yaxis: { title: { text: "mean estimate (nats)" }, rangemode: "tozero" },
    });
  }

  function draw() {
    const n = size.valueAsNumber;
    const posterior = Measures.beta(...shapes());
    const coins = draws.slice(0, n);
    const [drawn, expected] = [Measures.decompose(coins.map((p) => [p, 1 - p])), posterior.expected(n)];
    Live.table(
      table,
      ["nats", "exact", "this draw", "mean estimate", "bias"],
      Object.entries(posterior.exact).map(([name, exact]) => [
        name,
        ...[exact, drawn[name], expected[name], expected[name] - exact].map((value) => number(value, 4)),
      ]),
    );
    drawDensity(...shapes(), coins);
    drawBias(posterior, n);
  }
  redraw();
});
