// The plane without a network beside it. It reports a click, or lets the user click points in.

import { unpacked } from "./arrays.js";
import { button, element } from "./dom.js";
import { Plane, swatch } from "./plane.js";

const APART = 0.3; // between the points that dragging leaves, and the eraser's radius
const ARROWS = { ArrowUp: [0, 1], ArrowDown: [0, -1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

class LonePlane {
  plane = new Plane();
  brush = 0; // a class, or one past the last to erase

  constructor(root) {
    const { square, node } = this.plane;
    (this.root = root).append(node);
    square.onpointerdown = (event) => {
      if (!this.data.clickable || event.button) return;
      square.setPointerCapture(event.pointerId);
      this.press(this.plane.placeOf(event));
    };
    square.onpointermove = (event) => {
      const place = this.last && this.plane.placeOf(event);
      if (place && Math.hypot(place[0] - this.last[0], place[1] - this.last[1]) > APART) this.press(place);
    };
    square.onpointerup = square.onpointercancel = () => this.release();
    square.onkeydown = (event) => this.key(event);
    new ResizeObserver(() => this.data && this.draw()).observe(root);
  }

  addPalette({ classes, colours }) {
    const choose = (brush) => {
      this.brush = brush;
      tools.forEach((tool, place) => (tool.ariaPressed = place === brush));
    };
    const faces = [...classes.map((name, label) => [swatch(colours[label]), name]), "eraser"];
    const tools = faces.map((face, place) => button("plain", face, () => choose(place)));
    choose(this.brush);
    this.root.prepend((this.palette = element("div", "palette", tools)));
    this.plane.key.hidden = true;
  }

  // With a palette, the browser keeps the points and sends them all.
  press([x, y]) {
    const { classes, points, most } = this.data;
    const { brush } = this;
    if (!this.palette) return this.send({ x, y });
    this.last = [x, y];
    if (brush === classes.length)
      points.training = points.training.filter((p) => Math.hypot(p[0] - x, p[1] - y) > APART);
    else if (points.training.length < most) points.training.push([x, y, brush]);
    this.plane.drawPoints();
  }

  release() {
    if (this.last) this.send({ points: this.data.points.training });
    this.last = null;
  }

  // Arrows move the ring, and Enter clicks where it is.
  key(event) {
    const [move, { marked, reach }] = [ARROWS[event.key], this.data];
    if (!move && event.key !== "Enter") return;
    event.preventDefault();
    const place = (marked ?? [0, 0]).map((at, axis) => Math.max(-reach, Math.min(reach, at + 0.2 * (move?.[axis] ?? 0))));
    this.data.marked = place;
    this.plane.drawPoints();
    if (move) return;
    this.press(place);
    this.release();
  }

  update(data, send) {
    const kept = data.edition !== undefined && data.edition === this.data?.edition;
    if (data.most && !this.palette) this.addPalette(data);
    Object.assign(this, { send, data: { ...data, points: kept ? this.data.points : { ...data.points } } });
    this.plane.square.classList.toggle("clickable", !!data.clickable);
    this.plane.square.tabIndex = data.clickable ? 0 : -1;
    this.draw();
  }

  draw() {
    this.plane.set(this.data, Math.min(this.root.clientWidth || Infinity, this.data.height - 22));
    this.plane.drawBoundary(unpacked(this.data).boundary);
    this.root.dataset.drawn = performance.now();
  }
}

export const mount = (root) => new LonePlane(root);
