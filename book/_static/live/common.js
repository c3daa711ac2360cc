// What the live figures share: mounting in place of the static image, controls, tables and Plotly's settings.
// These are classic scripts, because browsers refuse modules from file://.
"use strict";

const Live = {
  // Text is only ever appended as text, so a label in the data cannot become markup.
  element(tag, attributes = {}, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  },

  // Calls build(card, data) for each figure of this kind. If it throws, the static image stays.
  mount(kind, build) {
    for (const figure of document.querySelectorAll(`figure[data-live="${kind}"]`)) {
      const data = JSON.parse(figure.querySelector("script").textContent);
      for (const [name, { columns, data: rows }] of Object.entries(data.tables)) {
        data.tables[name] = rows.map((row) => Object.fromEntries(columns.map((column, i) => [column, row[i]])));
      }
      const card = Live.element("div", { class: "uq-live", role: "group", "aria-label": figure.querySelector("img").alt });
      figure.prepend(card);
      try {
        build(card, data);
        figure.classList.add("uq-running");
      } catch (error) {
        card.remove();
        throw error;
      }
    }
  },

  add(parent, className, ...children) {
    return parent.appendChild(Live.element("div", { class: className }, ...children));
  },

  button(parent, text, onPress) {
    parent.appendChild(Live.element("button", { type: "button" }, text)).addEventListener("click", onPress);
  },

  slider(parent, name, { min, max, value, show = String }, onChange) {
    const input = Live.element("input", { type: "range", min, max, value, "aria-label": name });
    const shown = Live.element("b");
    const refresh = () => input.setAttribute("aria-valuetext", (shown.textContent = show(input.valueAsNumber)));
    input.addEventListener("input", () => (refresh(), onChange()));
    parent.append(Live.element("label", {}, Live.element("span", {}, `${name}: `, shown), input));
    refresh();
    return input;
  },

  select(parent, name, onChange) {
    const select = Live.element("select", { "aria-label": name });
    select.addEventListener("change", onChange);
    parent.append(Live.element("label", {}, Live.element("span", {}, name), select));
    return select;
  },

  // Offers these values, keeping the wanted one where it is among them.
  offer(select, values, wanted = select.value, show = String) {
    select.replaceChildren(...values.map((value) => new Option(show(value), value)));
    select.value = values.includes(wanted) ? wanted : values[0];
  },

  table(parent, head, rows) {
    const { element } = Live;
    const header = element("tr", {}, ...head.map((text) => element("th", { scope: "col" }, text)));
    const body = rows.map(([name, ...cells]) =>
      element("tr", {}, element("th", { scope: "row" }, name), ...cells.map((cell) => element("td", {}, cell))),
    );
    parent.replaceChildren(element("table", {}, element("thead", {}, header), element("tbody", {}, ...body)));
  },

  number(value, digits = 3) {
    if (value === null) return "–";
    if (value === Infinity) return "∞";
    return value.toFixed(digits).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
  },

  distinct: (values) => [...new Set(values)],
  sum: (values) => values.reduce((total, value) => total + value, 0),
  mean: (values) => Live.sum(values) / values.length,

  // A measure's colour and marker, as in the static figures.
  style({ styles }, measure) {
    const symbols = { "^": "triangle-up", o: "circle", s: "square", v: "triangle-down", P: "cross", D: "diamond" };
    const [color, marker] = styles[measure.replace(/^TU\([BC](\d)\)$/, "TU(B/C$1)")] ?? ["#555555", "o"];
    return { color, symbol: symbols[marker] };
  },

  // Axes do not zoom, so that a finger on a plot still scrolls the page.
  plot(node, traces, { xaxis, yaxis, ...layout }, config = {}) {
    const axis = { fixedrange: true, zeroline: false, gridcolor: "#ececec", linecolor: "#555", automargin: true };
    Plotly.react(
      node,
      traces,
      {
        font: { family: getComputedStyle(node).fontFamily, size: 12, color: "#222" },
        margin: { l: 10, r: 10, t: 10, b: 10 },
        legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
        dragmode: false,
        xaxis: { ...axis, ...xaxis },
        yaxis: { ...axis, ...yaxis },
        ...layout,
      },
      { displayModeBar: false, responsive: true, typesetMath: false, ...config },
    );
  },
};
