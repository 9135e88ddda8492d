// Plays a film's frames at a person's pace. Its place is an epoch, since a growing film drops frames.

import { button, element, penFor, setText } from "./dom.js";
import { colour } from "./paint.js";

const FRAMES_A_SECOND = 4.5;
const ICONS = {
  Play: "M8 5v14l11-7z",
  Pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  Replay: "M12 5V1L7 6l5 5V7a6 6 0 1 1-6 6H4a8 8 0 1 0 8-8z",
  "Step back": "M6 6h2v12H6zM18 6v12l-8.5-6z",
  "Step forward": "M16 6h2v12h-2zM6 6v12l8.5-6z",
};
// By the film's name. They outlive the element, so that a film plays by itself only once.
const places = new Map();

function setIcon(node, name) {
  if (node.title === name) return node;
  node.title = node.ariaLabel = name;
  node.innerHTML = `<svg viewBox="0 0 24 24"><path d="${ICONS[name]}"/></svg>`;
  return node;
}

export class Player {
  slider = Object.assign(element("input"), { type: "range", min: 0, step: "any", ariaLabel: "Moment of training" });
  curves = element("canvas");
  when = element("output", "when");
  actions = element("span", "choices");

  constructor(redraw) {
    this.redraw = redraw;
    this.toggle = button("round main", "", () => this.playOrPause());
    const stepper = (name, way) => setIcon(button("round", "", () => this.step(way)), name);
    const track = Object.assign(element("span", "track", this.curves, this.slider), {
      title: "JCE on the training points (dotted) and the validation points",
    });
    const buttons = [this.toggle, stepper("Step back", -1), stepper("Step forward", 1)];
    this.controls = element("span", "controls", buttons, track, this.when);
    this.node = Object.assign(element("div", "player", this.controls, this.actions), { hidden: true });
    this.slider.oninput = () => this.hold(+this.slider.value);
    this.slider.onchange = () => this.hold(Math.round(+this.slider.value));
    this.slider.onkeydown = (event) => {
      const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (!way) return;
      event.preventDefault();
      this.step(way);
    };
  }

  update(frames, { filmName, growing, actions }, send) {
    Object.assign(this, { frames, growing, last: frames.length - 1 });
    const moving = this.last > 0 || !!growing;
    const name = filmName ?? JSON.stringify(frames.at(-1).scores);
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (moving && !places.has(name)) places.set(name, { epoch: calm ? Infinity : 0, playing: !calm });
    this.place = moving ? places.get(name) : { epoch: 0, playing: false };
    const { place } = this;
    if (place.epoch === Infinity && place.end < frames.at(-1).epoch && !calm)
      Object.assign(place, { epoch: place.end, playing: true });
    place.end = frames.at(-1).epoch;
    this.slider.max = this.last;
    this.controls.hidden = !moving;
    this.node.hidden = !moving && !actions;
    const offered = Object.entries(actions ?? {});
    this.actions.replaceChildren(
      ...offered.map(([action, text], rank) => button(rank ? "plain" : "primary", text, () => send({ action }))),
    );
    if (!moving && !offered.length) this.actions.append("Set these weights by hand, or press Train and watch them be learnt.");
    this.run();
  }

  // Counted in frames, and between two of them while it plays.
  get position() {
    const next = this.frames.findIndex(({ epoch }) => epoch > this.place.epoch);
    if (next <= 0) return next ? this.last : 0;
    const [from, to] = [this.frames[next - 1].epoch, this.frames[next].epoch];
    return next - 1 + (this.place.epoch - from) / (to - from);
  }

  move(position) {
    const at = Math.max(0, Math.min(this.last, position));
    const [from, to] = [this.frames[Math.floor(at)].epoch, this.frames[Math.ceil(at)].epoch];
    // A film that is at its end plays on, should the run be trained for longer.
    this.place.epoch = at === this.last && !this.growing ? Infinity : from + (to - from) * (at % 1);
    this.redraw();
  }

  hold(position = Math.round(this.position)) {
    this.place.playing = false;
    this.move(position);
  }

  step(way) {
    this.hold(Math.round(this.position) + way);
  }

  playOrPause() {
    if (this.place.playing) return this.hold();
    this.place.playing = true;
    this.move(this.position === this.last && !this.growing ? 0 : this.position);
    this.run();
  }

  run() {
    cancelAnimationFrame(this.request);
    let before;
    const tick = (now) => {
      if (!this.place.playing || !this.node.isConnected) return;
      const position = this.position + (Math.min(now - (before ?? now), 200) / 1000) * FRAMES_A_SECOND;
      if (position >= this.last && !this.growing) return this.hold(this.last);
      if (this.position < this.last) this.move(position);
      before = now;
      this.request = requestAnimationFrame(tick);
    };
    this.request = requestAnimationFrame(tick);
  }

  show(frame) {
    const { position, place, last } = this;
    setIcon(this.toggle, place.playing ? "Pause" : position === last && !this.growing ? "Replay" : "Play");
    this.slider.value = position;
    setText(this.when, (this.slider.ariaValueText = `Epoch ${+frame.epoch.toFixed(1)}`));
  }

  drawCurves() {
    const { clientWidth: width, clientHeight: height } = this.curves;
    const pen = penFor(this.curves, width, height);
    const highest = Math.max(...this.frames.flatMap(({ scores }) => Object.values(scores).map(([jce]) => jce)));
    Object.keys(this.frames[0].scores).forEach((part, rank) => {
      Object.assign(pen, { strokeStyle: colour(rank ? 1 : -1), lineWidth: 1.5 });
      pen.setLineDash(rank ? [] : [2, 3]);
      pen.beginPath();
      this.frames.forEach(({ scores }, at) =>
        pen.lineTo((width * at) / this.last, height - 2 - ((height - 4) * scores[part][0]) / highest),
      );
      pen.stroke();
    });
  }
}
