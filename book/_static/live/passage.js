// A passage whose tokens are shaded by the measure that the reader picks.
"use strict";

Live.mount("passage", (card, data) => {
  const { add, element } = Live;
  const { tokens, scales } = data.tables;
  const controls = add(card, "uq-controls");
  const [text, measure] = ["Text", "Measure"].map((name) => Live.select(controls, name, draw));
  const scale = (name) => scales.find((row) => row.measure === name);
  Live.offer(text, Live.distinct(tokens.map((row) => row.text)));
  Live.offer(measure, scales.map((row) => row.measure), "TU(B/C2)", (name) => scale(name).label);
  const passage = add(card, "uq-passage");
  const readout = add(card, "uq-identity");
  const key = add(card, "uq-hint");
  passage.tabIndex = 0;
  passage.setAttribute("role", "group");
  passage.setAttribute("aria-label", "The passage. The left and right arrow keys choose a token.");
  readout.setAttribute("aria-live", "polite");

  let [rows, chosen] = [[], 0];
  const OUTCOMES = { right: "guessed right", fixable: "guessed right only by the large model", wrong: "missed by both models" };

  function choose(place) {
    chosen = Math.min(Math.max(place, 0), rows.length - 1);
    [...passage.children].forEach((node, i) => node.classList.toggle("uq-chosen", i === chosen));
    const row = rows[chosen];
    readout.textContent = `“${row.token.trim()}”: ${Live.number(row[measure.value])} nats, ${OUTCOMES[row.outcome]}`;
  }

  function draw() {
    rows = tokens.filter((row) => row.text === text.value);
    const { darkest } = scale(measure.value);
    const [red, green, blue] = Live.style(data, measure.value).color.match(/\w\w/g).map((pair) => parseInt(pair, 16));
    const spans = rows.map((row, place) => {
      const span = element("span", { "data-outcome": row.outcome }, row.token);
      // At most 0.55, so that the text stays legible on the darkest colour.
      const opacity = 0.55 * Math.min(1, row[measure.value] / darkest || 0);
      span.style.backgroundColor = `rgba(${red}, ${green}, ${blue}, ${opacity})`;
      // Not on entering: a pointer at rest would take over from the keys whenever the page scrolls under it.
      for (const kind of ["pointermove", "pointerdown"]) span.addEventListener(kind, () => choose(place));
      return span;
    });
    passage.replaceChildren(...spans);
    key.textContent =
      `White is 0, and the darkest shade ${Live.number(darkest, 2)} nats or more. Underlined: the small model missed ` +
      "it, and the large one did not. Point at a token, or use the arrow keys.";
    choose(chosen);
  }

  passage.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    event.stopPropagation(); // The theme would turn the page.
    choose(chosen + step);
  });
  draw();
});
