// The Claims page: a filter by verdict, and an address such as #claim-K14 opens its card.
"use strict";

(() => {
  const cards = [...document.querySelectorAll(".uq-claim")];
  const bar = document.querySelector(".uq-filter");
  const counts = new Map([["all", cards.length]]);
  for (const verdict of bar.dataset.verdicts.split(",")) {
    const count = cards.filter((card) => card.dataset.verdict === verdict).length;
    if (count) counts.set(verdict, count);
  }

  function filter(verdict) {
    for (const card of cards) card.hidden = verdict !== "all" && card.dataset.verdict !== verdict;
    for (const button of bar.children) button.setAttribute("aria-pressed", button.value === verdict);
    for (const section of new Set(cards.map((card) => card.closest("section")))) {
      section.hidden = !section.querySelector(".uq-claim:not([hidden])");
    }
  }

  function reveal() {
    const card = cards.find(({ id }) => `#${id}` === location.hash);
    if (!card) return;
    if (card.hidden) filter("all");
    card.open = true;
    card.scrollIntoView();
  }

  for (const [verdict, count] of counts) {
    const button = Object.assign(document.createElement("button"), { type: "button", value: verdict });
    button.textContent = `${verdict} (${count})`;
    button.addEventListener("click", () => filter(verdict));
    bar.append(button);
  }
  filter("all");
  reveal();
  addEventListener("hashchange", reveal);
  // A link to the present address changes no hash.
  addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && reveal());
})();
