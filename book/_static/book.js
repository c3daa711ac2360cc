// What the theme leaves undone, mostly on a phone.
"use strict";

// sphinx-togglebutton handles a click on a title only if it misses the words inside.
document.addEventListener(
  "click",
  (event) => {
    const title = event.target.closest(".admonition.toggle > .admonition-title");
    if (!title || title === event.target) return;
    event.preventDefault();
    event.stopPropagation();
    title.click();
  },
  true,
);

// A link to a place on the same page would leave the drawer open over it.
document.addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close());

function enlarge(image) {
  const dialog = Object.assign(document.createElement("dialog"), { className: "uq-enlarged" });
  const close = Object.assign(document.createElement("button"), { type: "button", textContent: "Close" });
  dialog.append(close, Object.assign(new Image(), { src: image.src, alt: image.alt }));
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
}

function sayIfCutOff(box) {
  const note = Object.assign(document.createElement("div"), { className: "uq-more", hidden: true });
  note.textContent = "Scroll sideways for more columns →";
  box.before(note);
  new ResizeObserver(() => (note.hidden = box.scrollWidth <= box.clientWidth + 1)).observe(box);
}

document.addEventListener("DOMContentLoaded", () => {
  for (const image of document.querySelectorAll(".uq-figure > img")) {
    Object.assign(image, { tabIndex: 0, title: "Enlarge" });
    image.addEventListener("click", () => enlarge(image));
    image.addEventListener("keyup", (event) => event.key === " " && enlarge(image));
    image.addEventListener("keydown", (event) => event.key === " " && event.preventDefault());
  }
  document.querySelectorAll(".uq-scroll, .pst-scrollable-table-container").forEach(sayIfCutOff);
});
