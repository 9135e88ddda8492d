// The plane: a network's answer at every place as colour, its boundary as a line, and the points on top.

import { button, element, penFor } from "./dom.js";
import { fill, paintPlane } from "./paint.js";

const TINT = 0.36; // the opacity of a certain answer
const rgb = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

export function swatch(colour) {
  const made = element("i", "swatch");
  made.style.background = colour;
  return made;
}

// Marching squares: the line on which a grid of values is zero.
function traceZero(pen, values, side, cell) {
  for (let row = 0; row < side - 1; row++) {
    for (let column = 0; column < side - 1; column++) {
      const at = row * side + column;
      const corners = [values[at], values[at + 1], values[at + side + 1], values[at + side]];
      let crossings = 0;
      corners.forEach((value, edge) => {
        const next = corners[(edge + 1) % 4];
        if (value > 0 === next > 0) return;
        const t = value / (value - next);
        const [x, y] = [[t, 1, 1 - t, 0][edge], [0, t, 1, 1 - t][edge]];
        pen[crossings++ % 2 ? "lineTo" : "moveTo"]((column + x) * cell, (row + y) * cell);
      });
    }
  }
}

export class Plane {
  ground = element("canvas");
  dots = element("canvas");
  cells = element("canvas");
  square = Object.assign(element("div", "square", this.ground, this.dots), { role: "img" });
  key = element("p", "key");
  node = element("div", "plane", this.square, this.key);
  withValidation = true;

  // `shown` has the reach, classes, colours and points, and perhaps a place that is `marked`.
  set(shown, size) {
    Object.assign(this, { shown, size, hues: shown.colours.map(rgb) });
    const { training = [], validation = [] } = shown.points;
    this.node.style.setProperty("--side", `${size}px`);
    this.square.ariaLabel = `The plane, with ${training.length} training and ${validation.length} validation points`;
    const classes = shown.classes.map((name, label) => element("span", "", swatch(shown.colours[label]), name));
    const toggle = button("", [element("i", "swatch hollow"), "validation"], () => {
      toggle.ariaPressed = this.withValidation = !this.withValidation;
      this.drawPoints();
    });
    Object.assign(toggle, { ariaPressed: this.withValidation, title: "Show or hide the validation points" });
    this.key.replaceChildren(...classes, ...(validation.length ? [toggle] : []));
    this.drawPoints();
  }

  pixelOf(x, y) {
    const { reach } = this.shown;
    return [((reach + x) / (2 * reach)) * this.size, ((reach - y) / (2 * reach)) * this.size];
  }

  placeOf({ clientX, clientY }) {
    const box = this.square.getBoundingClientRect();
    const along = (share) => +(this.shown.reach * Math.max(-1, Math.min(1, 2 * share - 1))).toFixed(2);
    return [along((clientX - box.left) / box.width), along((box.bottom - clientY) / box.height)];
  }

  drawPoints() {
    const { size, shown } = this;
    const { training = [], validation = [] } = shown.points;
    const pen = penFor(this.dots, size, size);
    const { color: ink, backgroundColor: paper, fontFamily } = getComputedStyle(this.square);
    Object.assign(this, { ink, paper, font: fontFamily });
    Object.assign(pen, { fillStyle: ink, globalAlpha: 0.65, font: `10px ${fontFamily}`, textBaseline: "middle" });
    for (const tick of [-shown.reach / 2, 0, shown.reach / 2]) {
      const [[x, y], text] = [this.pixelOf(tick, tick), `${tick}`.replace("-", "−")];
      pen.fillText(text, x - pen.measureText(text).width / 2, size - 7);
      pen.fillText(text, 3, y);
    }
    pen.fillText("x", size - 10, size - 8);
    pen.fillText("y", 4, 8);
    pen.globalAlpha = 1;
    const disc = ([x, y], radius, fillStyle, strokeStyle, lineWidth) => {
      Object.assign(pen, { fillStyle, strokeStyle, lineWidth });
      pen.beginPath();
      pen.arc(...this.pixelOf(x, y), radius, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    };
    const radius = (size / 340) ** 0.5 * (training.length > 800 ? 2.2 : training.length > 120 ? 3.1 : 4.4);
    if (this.withValidation) for (const p of validation) disc(p, 0.8 * radius, paper, shown.colours[p[2]], 1.3);
    for (const p of training) disc(p, radius, shown.colours[p[2]], paper, 0.8);
    if (shown.marked) {
      disc(shown.marked, 8, "transparent", ink, 2.5);
      disc(shown.marked, 1, ink, ink, 1);
    }
  }

  // The grid's outermost values lie on the edges, so half of those cells is cut off.
  spread(side) {
    const pen = penFor(this.ground, this.size, this.size);
    const cell = this.size / (side - 1);
    pen.drawImage(this.cells, -cell / 2, -cell / 2, this.size + cell, this.size + cell);
    return [pen, cell];
  }

  drawUnit(picture) {
    paintPlane(this.cells, picture, TINT);
    this.spread(picture.width);
  }

  // `logits` holds those of all classes but the first, whose own is 0.
  drawBoundary(logits) {
    if (!logits) return penFor(this.ground, this.size, this.size);
    const [others, side] = logits.shape;
    const planes = Array.from({ length: others }, (_, label) => logits.plane(label));
    const leads = planes.map(() => new Float32Array(side * side));
    fill(this.cells, side, side, (pixels, at, row, column) => {
      const Z = [0, ...planes.map((plane) => plane.share(row, column) * logits.limit)];
      let [best, second] = Z[1] > Z[0] ? [1, 0] : [0, 1];
      for (let label = 2; label < Z.length; label++) {
        if (Z[label] > Z[best]) [best, second] = [label, best];
        else if (Z[label] > Z[second]) second = label;
      }
      leads.forEach((lead, other) => (lead[at / 4] = Z[other + 1] - Z[other + 1 === best ? second : best]));
      pixels.set(this.hues[best], at);
      pixels[at + 3] = 255 * TINT * Math.tanh((Z[best] - Z[second]) / 2);
    });
    const [pen, cell] = this.spread(side);
    Object.assign(pen, { strokeStyle: this.ink, lineWidth: 1.5 });
    pen.beginPath();
    for (const lead of leads) traceZero(pen, lead, side, cell);
    pen.stroke();
  }
}
