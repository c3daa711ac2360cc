// Three ensemble members on the three-class simplex, and the nine measures that they give.
"use strict";

Live.mount("simplex", (card, data) => {
  const { element, add, number } = Live;
  // Members are held in whole percentages, so the probabilities shown are exactly those used.
  const presets = {
    "Agree, sure": [[90, 5, 5], [84, 13, 3], [84, 3, 13]],
    "Agree, unsure": [[38, 28, 34], [28, 38, 34], [28, 28, 44]],
    Disagree: [[90, 5, 5], [5, 90, 5], [5, 5, 90]],
  };
  let members = [[70, 20, 10], [20, 65, 15], [25, 20, 55]];

  const top = Math.sqrt(3) / 2;
  const frame = { left: -0.08, right: 1.08, bottom: -0.13, top: top + 0.13 };
  const place = ([, second, third]) => [second + third / 2, third * top];
  const unplace = (x, y) => [1 - x - y / top / 2, x - y / top / 2, y / top];

  const buttons = add(card, "uq-buttons");
  const panes = add(card, "uq-panes");
  const [left, right] = [add(panes, ""), add(panes, "")];
  const stage = add(left, "uq-stage");
  stage.style.aspectRatio = (frame.right - frame.left) / (frame.top - frame.bottom);
  const triangle = add(stage, "uq-fill");
  const memberTable = add(right, "uq-members");
  const identity = add(right, "uq-identity");
  identity.setAttribute("aria-live", "polite");
  const bars = add(right, "uq-bars");
  const measureTable = add(card, "uq-nine");
  add(card, "uq-hint", "Drag a member, or select it and use the arrow keys. The cross is their average. All in nats.");

  // The nearest whole percentages inside the simplex.
  function snap(weights) {
    const inside = weights.map((weight) => Math.max(weight, 0));
    const rounded = inside.map((weight) => Math.round((100 * weight) / Live.sum(inside)));
    rounded[rounded.indexOf(Math.max(...rounded))] += 100 - Live.sum(rounded);
    return rounded;
  }

  // A handle is wide enough for a finger, so neighbours overlap: a press takes the member nearest to it.
  function grab(event) {
    const distance = (handle) => {
      const { x, y, width, height } = handle.getBoundingClientRect();
      return Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
    };
    const nearest = handles.reduce((best, handle) => (distance(handle) < distance(best) ? handle : best), event.target);
    nearest.setPointerCapture(event.pointerId);
    nearest.focus({ preventScroll: true });
  }

  const steps = { ArrowLeft: [1, -1, 0], ArrowRight: [-1, 1, 0], ArrowUp: [-1, -1, 2], ArrowDown: [1, 1, -2] };
  const handles = members.map((_, n) => {
    const handle = stage.appendChild(element("button", { type: "button", class: "uq-handle" }, n + 1));
    const move = (weights) => ((members[n] = snap(weights)), draw());
    handle.addEventListener("pointerdown", grab);
    handle.addEventListener("mousedown", (event) => event.preventDefault()); // It would focus the topmost handle.
    handle.addEventListener("pointermove", (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const box = stage.getBoundingClientRect();
      const x = frame.left + ((event.clientX - box.left) / box.width) * (frame.right - frame.left);
      const y = frame.top - ((event.clientY - box.top) / box.height) * (frame.top - frame.bottom);
      move(unplace(x, y));
    });
    handle.addEventListener("keydown", (event) => {
      if (!(event.key in steps)) return;
      // The theme would turn the page on a left or right arrow.
      event.preventDefault();
      event.stopPropagation();
      move(members[n].map((percent, k) => percent + steps[event.key][k] * (event.shiftKey ? 5 : 1)));
    });
    return handle;
  });
  for (const [name, preset] of Object.entries(presets)) Live.button(buttons, name, () => ((members = [...preset]), draw()));

  function drawTriangle(samples) {
    const line = (points, color) => ({
      x: points.map((p) => p?.[0] ?? null),
      y: points.map((p) => p?.[1] ?? null),
      mode: "lines",
      line: { color, width: 1.5 },
    });
    const average = place(Measures.average(samples));
    const corner = (text, x, y, xanchor) => ({ text, x, y, xanchor, showarrow: false });
    Live.plot(
      triangle,
      [
        { ...line([[0, 0], [1, 0], [0.5, top], [0, 0]], "#555"), fill: "toself", fillcolor: "#f3f7fa" },
        line(samples.flatMap((p) => [place(p), average, null]), "#9db4c6"),
        { x: [average[0]], y: [average[1]], mode: "markers", marker: { symbol: "x", size: 12, color: "#222" } },
      ],
      {
        showlegend: false,
        margin: { l: 0, r: 0, t: 0, b: 0 },
        xaxis: { visible: false, range: [frame.left, frame.right] },
        yaxis: { visible: false, range: [frame.bottom, frame.top] },
        annotations: [
          corner("class 1", -0.06, -0.08, "left"),
          corner("class 2", 1.06, -0.08, "right"),
          corner("class 3", 0.5, top + 0.08, "center"),
        ],
      },
      { staticPlot: true },
    );
    samples.forEach((p, n) => {
      const [x, y] = place(p);
      handles[n].style.left = `${(100 * (x - frame.left)) / (frame.right - frame.left)}%`;
      handles[n].style.top = `${(100 * (frame.top - y)) / (frame.top - frame.bottom)}%`;
      handles[n].setAttribute("aria-label", `Member ${n + 1}: ${p.join(", ")}. The arrow keys move it.`);
    });
  }

  function drawIdentity(values) {
    const [whole, ...parts] = ["EU(C3)", "EU(C2)", "EU(B3)"];
    // Rounded numbers need not add up, so show as many digits as it takes.
    const rounded = (name, digits) => Math.round(values[name].toFixed(digits) * 10 ** digits);
    let digits = 3;
    while (digits < 12 && rounded(whole, digits) !== Live.sum(parts.map((name) => rounded(name, digits)))) digits++;
    const shown = (name) => number(values[name], digits);
    identity.textContent = `${whole} = ${parts.join(" + ")}\n${shown(whole)} = ${parts.map(shown).join(" + ")}`;
    const endless = (name) => values[name] === Infinity;
    const reach = Math.max(1, endless(whole) ? 3 : 1.05 * values[whole]);
    const bar = (name, row) => ({
      type: "bar",
      orientation: "h",
      x: [endless(name) ? reach - (name === whole ? 0 : values[parts[0]]) : values[name]],
      y: [row],
      text: [endless(name) ? `${name} is infinite →` : name],
      textangle: 0,
      textposition: "inside",
      insidetextanchor: "middle",
      marker: { color: Live.style(data, name).color },
    });
    Live.plot(
      bars,
      [bar(whole, 1), ...parts.map((name) => bar(name, 0))],
      {
        barmode: "stack",
        showlegend: false,
        xaxis: { range: [0, reach], ...(endless(whole) && { tickvals: [0, 1, 2, reach], ticktext: ["0", "1", "2", "∞"] }) },
        yaxis: { visible: false },
      },
      { staticPlot: true },
    );
  }

  function draw() {
    const samples = members.map((member) => member.map((percent) => percent / 100));
    const values = Measures.decompose(samples);
    const entry = (name) =>
      element("div", { class: `uq-${name.slice(0, 2)}`, "data-measure": name }, element("span", {}, name.slice(0, 2)), ` ${number(values[name])}`);
    const cell = (row, column) => element("div", {}, ...[`TU(${row}${column})`, `AU(${row})`, `EU(${row}${column})`].map(entry));
    const rows = { A: "A: member\u00a01", B: "B: the average", C: "C: each member" };
    Live.table(
      measureTable,
      ["predicts ↓ truth →", "1: member\u00a03", "2: the average", "3: each member"],
      Object.entries(rows).map(([row, name]) => [name, ...[1, 2, 3].map((column) => cell(row, column))]),
    );
    Live.table(memberTable, ["member", "class 1", "class 2", "class 3"], samples.map((p, n) => [n + 1, ...p.map((value) => number(value, 2))]));
    drawTriangle(samples);
    drawIdentity(values);
  }
  draw();
});
