// The drawing pad. It keeps a list of strokes, so that undo is dropping the last and repainting.

const RESEND_MS = 1000; // an echo can be lost, when another rerun interrupts its own

class Pad {
  current = null;
  waitingFor = null;
  unsent = false;
  sent = document.createElement("canvas");

  constructor(root, data) {
    // The strokes outlive the element, which goes on a reload or when another source is chosen.
    this.store = `glassnet-pad-${data.name}`;
    const stored = JSON.parse(sessionStorage.getItem(this.store));
    this.drawing =
      stored && stored.wiped >= data.wiped ? { ...stored, wiped: data.wiped } : { wiped: data.wiped, strokes: [] };
    this.canvas = Object.assign(root.querySelector("canvas"), { width: data.width, height: data.height });
    root.querySelector(".pad").style.maxWidth = `${data.width * 1.25}px`;
    this.pen = root.querySelector("input");
    const tool = (name) => root.querySelector(`[data-tool=${name}]`);
    this.eraser = tool("eraser");
    this.eraser.onclick = () => this.setErasing(!this.erasing);
    tool("undo").onclick = () => this.change(() => this.strokes.pop());
    tool("clear").onclick = () => {
      this.setErasing(false);
      if (this.visible.length) this.change(() => this.strokes.push({ clear: true }));
    };
    this.canvas.onpointerdown = (event) => this.begin(event);
    this.canvas.onpointermove = (event) => this.extend(event);
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => {
      if (event.pointerId !== this.current?.pointer) return;
      this.current = null;
      if (!this.live || this.unsent) this.send();
      else this.keep();
    };
  }

  get strokes() {
    return this.drawing.strokes;
  }

  get visible() {
    return this.strokes.slice(this.strokes.findLastIndex((stroke) => stroke.clear) + 1);
  }

  setErasing(erasing) {
    this.erasing = erasing;
    this.eraser.ariaPressed = erasing;
  }

  begin(event) {
    if (this.current || (event.button !== 0 && event.button !== 5)) return;
    this.canvas.setPointerCapture(event.pointerId);
    const erase = this.erasing || event.button === 5; // 5 is the back end of a pen
    const width = erase ? 2 * this.pen.value + 8 : +this.pen.value;
    this.strokes.push((this.current = { pointer: event.pointerId, erase, width, points: [] }));
    this.extend(event);
  }

  extend(event) {
    if (event.pointerId !== this.current?.pointer) return;
    const box = this.canvas.getBoundingClientRect();
    const scale = this.canvas.width / box.width;
    const moves = event.getCoalescedEvents?.() ?? [];
    for (const { clientX, clientY } of moves.length ? moves : [event]) {
      this.current.points.push([(clientX - box.left) * scale, (clientY - box.top) * scale]);
    }
    this.paint();
    this.unsent = true;
    if (this.live && !this.waitingFor) this.send();
  }

  change(edit) {
    edit();
    this.paint();
    this.send();
  }

  paint() {
    const context = this.canvas.getContext("2d", { willReadFrequently: true });
    context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    context.lineCap = context.lineJoin = "round";
    for (const { erase, width, points } of this.visible) {
      context.globalCompositeOperation = erase ? "destination-out" : "source-over";
      context.lineWidth = width;
      context.beginPath();
      context.moveTo(points[0][0] + 0.01, points[0][1]); // a tap leaves a dot
      for (const point of points) context.lineTo(...point);
      context.stroke();
    }
  }

  picture() {
    const context = this.sent.getContext("2d", { willReadFrequently: true });
    context.globalCompositeOperation = "copy";
    context.drawImage(this.canvas, 0, 0, this.sent.width, this.sent.height);
    return this.sent.toDataURL();
  }

  keep() {
    sessionStorage.setItem(this.store, JSON.stringify({ ...this.drawing, strokes: this.visible }));
  }

  send() {
    this.unsent = false;
    if (!this.current) this.keep();
    this.waitingFor = Math.random().toString(36);
    const png = this.visible.length ? this.picture() : null;
    this.report("frame", { id: this.waitingFor, png, wiped: this.drawing.wiped });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.echoed(), RESEND_MS);
  }

  echoed() {
    clearTimeout(this.timer);
    this.waitingFor = null;
    if (this.live && this.unsent) this.send();
  }

  update(data, report) {
    Object.assign(this, { live: data.live, report });
    const [width, height] = [data.width / data.shrink, data.height / data.shrink];
    if (this.sent.width !== width || this.sent.height !== height) Object.assign(this.sent, { width, height });
    if (data.wiped !== this.drawing.wiped) {
      Object.assign(this.drawing, { wiped: data.wiped, strokes: [] });
      this.current = null;
      this.keep();
      this.setErasing(false);
      this.paint();
    }
    if (this.waitingFor && data.echo === this.waitingFor) this.echoed();
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const holder = parentElement.querySelector(".pad");
  const fresh = !holder.pad;
  holder.pad ??= new Pad(parentElement, data);
  holder.pad.update(data, setStateValue);
  if (fresh && (data.echo || holder.pad.visible.length)) holder.pad.change(() => {}); // tells the server what is on it
  return () => clearTimeout(holder.pad.timer);
}
