// What the samples of several posteriors predict at one point of the plane. Each sample is a small network.
"use strict";

Live.mount("plane", (card, data) => {
  const { element, add, number } = Live;
  const { models, points } = data.tables;
  const names = Live.distinct(models.map((model) => model.posterior));
  const reach = 5;
  const places = { "In a cloud": [0, 2], "Between two clouds": [0, -1], "Far, on a border": [4, 2.5], "Far, behind a cloud": [4, -4] };

  // The chapter's network: the hidden layer's weights and biases, then those of the three classes.
  function predict(w, [x, y]) {
    const units = (w.length - 3) / 6;
    const hidden = Array.from({ length: units }, (_, j) => Math.max(0, w[2 * j] * x + w[2 * j + 1] * y + w[2 * units + j]));
    const logits = [0, 1, 2].map((k) => w[6 * units + k] + Live.sum(hidden.map((h, j) => h * w[(3 + k) * units + j])));
    const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
    return odds.map((odd) => odd / Live.sum(odds));
  }

  const buttons = add(card, "uq-buttons");
  const panes = add(card, "uq-panes");
  const left = add(panes, "");
  const stage = add(left, "uq-stage uq-square");
  const map = add(stage, "uq-fill");
  const handle = add(stage, "uq-handle", "?");
  const controls = add(left, "uq-controls");
  const sliders = ["First input", "Second input"].map((name) =>
    Live.slider(controls, name, { min: -10 * reach, max: 10 * reach, value: 0, show: (tenths) => number(tenths / 10, 1) }, draw),
  );
  const quarters = add(panes, "uq-quarters");
  const triangles = names.map((name) => add(add(quarters, "", element("b", {}, name)), "uq-triangle"));
  const table = add(card, "uq-numbers");
  add(card, "uq-hint", "Drag the question mark, tap the square, or use the sliders. The corners of a triangle are the classes.");

  function goTo(point) {
    sliders.forEach((slider, i) => (slider.value = Math.round(10 * point[i])));
    for (const slider of sliders) slider.dispatchEvent(new Event("input"));
  }
  function follow(event) {
    const box = stage.getBoundingClientRect();
    goTo([reach * ((2 * (event.clientX - box.left)) / box.width - 1), reach * (1 - (2 * (event.clientY - box.top)) / box.height)]);
  }
  stage.addEventListener("click", follow);
  handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
  handle.addEventListener("pointermove", (event) => handle.hasPointerCapture(event.pointerId) && follow(event));
  for (const [name, point] of Object.entries(places)) Live.button(buttons, name, () => goTo(point));

  const bare = { showlegend: false, margin: { l: 0, r: 0, t: 0, b: 0 } };
  const clouds = ["circle", "square", "triangle-up"].map((symbol, k) => {
    const own = points.filter((point) => point.label === k);
    const marker = { symbol, size: 6, color: data.palette[k] };
    return { name: `class ${k + 1}`, x: own.map((p) => p.x), y: own.map((p) => p.y), mode: "markers", marker };
  });
  const side = { visible: false, range: [-reach, reach] };
  Live.plot(map, clouds, { ...bare, showlegend: true, legend: { x: 0, y: 1 }, xaxis: side, yaxis: side }, { staticPlot: true });

  function drawTriangle(node, samples) {
    const corner = (k, x, y) => ({ text: `${k + 1}`, x, y, showarrow: false, font: { color: data.palette[k], size: 14 } });
    Live.plot(
      node,
      [
        { x: [0, 1, 0.5, 0], y: [0, 0, 1, 0], mode: "lines", line: { color: "#555", width: 1 }, fill: "toself", fillcolor: "#f3f7fa" },
        { x: samples.map((p) => p[1] + p[2] / 2), y: samples.map((p) => p[2]), mode: "markers", marker: { color: "#1b4965", opacity: 0.5 } },
      ],
      {
        ...bare,
        xaxis: { visible: false, range: [-0.16, 1.16] },
        yaxis: { visible: false, range: [-0.12, 1.22] },
        annotations: [corner(0, -0.1, 0), corner(1, 1.1, 0), corner(2, 0.5, 1.12)],
      },
      { staticPlot: true },
    );
  }

  function draw() {
    const point = sliders.map((slider) => slider.valueAsNumber / 10);
    handle.style.left = `${50 + (50 * point[0]) / reach}%`;
    handle.style.top = `${50 - (50 * point[1]) / reach}%`;
    const rows = names.map((name, i) => {
      const samples = models.filter((model) => model.posterior === name).map((model) => predict(model.weights, point));
      drawTriangle(triangles[i], samples);
      const [total, aleatoric] = [Measures.entropy(Measures.average(samples)), Live.mean(samples.map(Measures.entropy))];
      return [name, ...[total, aleatoric, total - aleatoric].map((value) => number(value))];
    });
    Live.table(table, ["nats", "entropy", "expected entropy", "mutual information"], rows);
  }
  goTo(places["Far, on a border"]);
});
