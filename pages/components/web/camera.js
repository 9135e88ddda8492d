// The camera. It either streams frames, each once the last is answered, or records while a button is held.

const RESEND_MS = 2000; // an echo can be lost, when another rerun interrupts its own
const FRAME_MS = 80; // at most this often, so that a quick network does not take a whole core
const RECORD_MS = 200;
const MOST_FRAMES = 100;
const LONGEST_SIDE = 480;
const FAULTS = {
  NotAllowedError: "The camera was refused. Allow it with the icon in the browser's address bar, and try again.",
  NotFoundError: "No camera was found. Plug one in, and try again.",
  NotReadableError: "The camera could not be started. Close any other program that uses it, and try again.",
  SecurityError: "Browsers lend the camera only to pages at localhost or an https address.",
  Ended: "The camera has stopped. Check that it is plugged in, and try again.",
};

class Camera {
  canvas = document.createElement("canvas");
  frozen = false;

  constructor(root) {
    Object.assign(this, { root, video: root.querySelector("video"), note: root.querySelector("p") });
    for (const button of root.querySelectorAll("button")) this[button.dataset.tool] = button;
    this.retry.onclick = () => this.open();
    this.freeze.onclick = () => this.setFrozen(!this.frozen);
    this.record.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.record.setPointerCapture(event.pointerId);
      this.beginRecording();
    };
    this.record.onkeydown = (event) => {
      if ([" ", "Enter"].includes(event.key) && !event.repeat) this.beginRecording();
    };
    for (const end of ["pointerup", "pointercancel", "keyup", "blur"]) {
      this.record.addEventListener(end, () => this.endRecording());
    }
    this.record.oncontextmenu = (event) => event.preventDefault(); // a long touch asks for one
  }

  followTab = () => (document.hidden ? this.release() : this.frozen || this.open());

  async open() {
    this.release();
    const attempt = (this.attempt = {});
    try {
      if (!navigator.mediaDevices) throw new DOMException("", "SecurityError");
      const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
      if (attempt !== this.attempt) return stop(stream); // the user left while the browser asked
      this.video.srcObject = this.stream = stream;
      stream.getTracks()[0].onended = () => this.fail({ name: "Ended" });
      await this.video.play();
      this.note.hidden = this.retry.hidden = this.ready = true;
      this.showButtons();
      this.send();
    } catch (error) {
      if (attempt === this.attempt) this.fail(error);
    }
  }

  release() {
    this.endRecording();
    clearTimeout(this.timer);
    if (this.stream) stop(this.stream);
    this.stream = this.attempt = this.waitingFor = this.ready = null;
  }

  fail({ name, message }) {
    this.release();
    const textContent = FAULTS[name] ?? `The camera could not be started (${message}).`;
    Object.assign(this.note, { textContent, role: "alert", hidden: false });
    this.retry.hidden = false;
    this.showButtons();
    this.send();
  }

  picture() {
    const { videoWidth, videoHeight } = this.video;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(videoWidth, videoHeight));
    Object.assign(this.canvas, { width: videoWidth * scale, height: videoHeight * scale });
    const context = this.canvas.getContext("2d", { willReadFrequently: true });
    context.drawImage(this.video, 0, 0, this.canvas.width, this.canvas.height);
    return this.canvas.toDataURL("image/jpeg", 0.9);
  }

  send() {
    if (!this.data.live) return;
    clearTimeout(this.timer);
    const frame = { id: Math.random().toString(36), jpeg: this.ready && this.picture(), frozen: this.frozen };
    this.setStateValue("frame", frame);
    this.sentAt = performance.now();
    this.waitingFor = this.ready && !this.frozen ? frame.id : null;
    if (this.waitingFor) this.timer = setTimeout(() => this.send(), RESEND_MS);
  }

  setFrozen(frozen) {
    this.frozen = frozen;
    this.showButtons();
    if (!this.ready) return this.open();
    this.video[frozen ? "pause" : "play"]();
    this.send();
  }

  beginRecording() {
    if (this.recording || !this.ready || this.record.disabled) return;
    this.recording = { label: this.data.label, jpegs: [] };
    const take = () => {
      if (this.recording.jpegs.push(this.picture()) === MOST_FRAMES) this.endRecording();
      this.showButtons();
    };
    this.taking = setInterval(take, RECORD_MS);
    take();
  }

  endRecording() {
    if (!this.recording) return;
    clearInterval(this.taking);
    this.setTriggerValue("recorded", this.recording);
    this.recording = null;
    this.showButtons();
  }

  showButtons() {
    const { live, name, label } = this.data;
    const count = this.recording?.jpegs.length;
    this.freeze.hidden = !live || !(this.ready || this.frozen);
    this.freeze.textContent = this.frozen ? "Go live" : "Freeze";
    this.record.hidden = live || !this.ready;
    this.record.disabled = label === null;
    const waiting = label === null ? "Choose a class above" : `Hold to record ${name}`;
    this.record.textContent = count ? `Recording: ${count}` : waiting;
    this.root.classList.toggle("recording", !!count);
  }

  update({ data, setStateValue, setTriggerValue }) {
    Object.assign(this, { data, setStateValue, setTriggerValue });
    this.video.style.aspectRatio = data.aspect ?? "auto 4 / 3";
    this.showButtons();
    if (this.waitingFor && data.echo === this.waitingFor) {
      this.waitingFor = null;
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.send(), this.sentAt + FRAME_MS - performance.now());
    }
  }
}

function stop(stream) {
  for (const track of stream.getTracks()) track.stop();
}

export default function (component) {
  const root = component.parentElement.querySelector(".camera");
  const fresh = !root.camera;
  const camera = (root.camera ??= new Camera(root));
  camera.update(component);
  if (fresh) {
    document.addEventListener("visibilitychange", camera.followTab);
    camera.open();
  }
  return () => {
    document.removeEventListener("visibilitychange", camera.followTab);
    camera.release();
    root.camera = null;
  };
}
