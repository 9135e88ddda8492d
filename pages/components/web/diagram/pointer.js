// Pointing, with a mouse, a finger or the keyboard.

import { peak } from "./arrays.js";
import { isMap } from "./columns.js";
import { element, placeBeside } from "./dom.js";
import { explain, outlines } from "./explain.js";
import { drawLines } from "./lines.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const within = (value, length) => Math.max(0, Math.min(length - 1, Math.floor(value)));

export class Pointer {
  card = Object.assign(element("div", "card arithmetic"), { role: "tooltip", ariaLive: "polite", hidden: true });
  marks = [];

  constructor(diagram) {
    const { board } = (this.diagram = diagram);
    board.onpointermove = board.onpointerdown = (event) => this.point(this.under(event));
    board.onpointerleave = (event) => event.pointerType === "touch" || this.point(null);
    board.onclick = (event) => this.open(event.target.closest(".unit"));
    board.onkeydown = (event) => this.key(event);
    board.addEventListener(
      "focusin",
      ({ target }) => target.spot && target.matches(":focus-visible") && this.point(this.atPeak(target.spot)),
    );
    board.addEventListener("focusout", ({ relatedTarget }) => relatedTarget?.spot || this.point(null));
  }

  plane({ place, slot, part }) {
    return this.diagram.columns[place].now[part === "out" ? "out" : "active"].plane(slot);
  }

  atPeak(spot) {
    if (!this.diagram.frame || !isMap(this.diagram.columns[spot.place].shape)) return spot;
    return { ...spot, part: spot.place ? "active" : "image", pixel: peak(this.plane(spot)) };
  }

  under({ target, clientX, clientY }) {
    const spot = target.closest(".unit")?.spot;
    const tile = target.closest(".tile:not(.kernel)");
    if (!spot || !tile || !this.diagram.frame) return spot && this.atPeak(spot);
    const [box, part] = [tile.getBoundingClientRect(), tile.dataset.part];
    const { height, width } = this.plane({ ...spot, part });
    const pixel = [
      within(((clientY - box.top) / box.height) * height, height),
      within(((clientX - box.left) / box.width) * width, width),
    ];
    return { ...spot, part, pixel };
  }

  open(node) {
    const column = node && this.diagram.columns[node.spot.place];
    if (!column?.place || !this.diagram.data.unitsOpen) return;
    this.diagram.send({ action: "unit", stage: column.stage, unit: column.units[node.spot.slot] });
  }

  // Arrows move between units, and with Shift between a map's pixels.
  key(event) {
    const { columns, pointed, upright } = this.diagram;
    const [spot, move] = [event.target.spot, ARROWS[event.key]];
    if (!spot || !(move || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (!move) return this.open(event.target);
    if (event.shiftKey && pointed?.pixel) {
      const { height, width } = this.plane(pointed);
      return this.point({
        ...pointed,
        pixel: [within(pointed.pixel[0] + move[0], height), within(pointed.pixel[1] + move[1], width)],
      });
    }
    const [across, along] = upright ? move.toReversed() : move;
    const { nodes } = columns[within(spot.place + along, columns.length)];
    const node = nodes[within(spot.slot + across, nodes.length)];
    if (!node) return;
    [event.target.tabIndex, node.tabIndex] = [-1, 0];
    node.focus();
  }

  point(spot) {
    const { diagram } = this;
    const before = diagram.pointed;
    diagram.pointed = (diagram.frame && spot) || null;
    if (JSON.stringify(before) === JSON.stringify(diagram.pointed)) return;
    if (before?.place !== diagram.pointed?.place || before?.slot !== diagram.pointed?.slot) drawLines(diagram);
    this.refresh();
  }

  refresh() {
    const { diagram, card } = this;
    const { pointed, columns } = diagram;
    for (const mark of this.marks.splice(0)) mark.remove();
    card.hidden = !pointed;
    if (!pointed) return;
    card.replaceChildren(...explain(diagram, pointed));
    const node = columns[pointed.place].nodes[pointed.slot];
    // The card leaves the lines that it explains in view.
    const source = columns[pointed.place].last && !diagram.upright && diagram.sections[pointed.place - 1];
    placeBeside(card, node.getBoundingClientRect(), source ? source.getBoundingClientRect() : undefined);
    for (const [place, slot, top, left, height, width, part] of outlines(diagram, pointed)) {
      const mark = element("i", "mark");
      const inset = [top, 1 - left - width, 1 - top - height, left].map((share) => `${100 * Math.max(0, share)}%`);
      mark.style.inset = inset.join(" ");
      const unit = columns[place].nodes[slot];
      (part ? unit.querySelector(`.${part}`) : unit.lastChild).append(mark);
      this.marks.push(mark);
    }
  }
}
