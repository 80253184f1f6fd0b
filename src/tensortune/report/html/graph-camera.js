// Zoom and pan, by wheel, drag and pinch.

const READABLE = 0.7;
const BORDER = 16;

class Camera {
  x = 0;
  y = 0;
  scale = 1;

  constructor(canvas, layer) {
    this.canvas = canvas;
    this.layer = layer;
    const pointers = new Map();
    let travelled = 0;
    const local = (event) => {
      const { left, top } = canvas.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
        this.zoom(Math.exp(-Math.max(-200, Math.min(200, pixels)) / 500), ...local(event));
      },
      { passive: false },
    );
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      pointers.set(event.pointerId, local(event));
      travelled = 0;
    });
    window.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      const now = local(event);
      const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
      pointers.set(event.pointerId, now);
      travelled += apart(now, before);
      const other = [...pointers.values()].find((point) => point !== now);
      if (other) this.zoom(apart(now, other) / (apart(before, other) || 1), ...other);
      else this.pan(now[0] - before[0], now[1] - before[1]);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, (event) => pointers.delete(event.pointerId));
    }
    // The end of a drag is no click.
    canvas.addEventListener("click", (event) => travelled > 4 && event.stopImmediatePropagation());
  }

  pan(right, down) {
    this.x += right;
    this.y += down;
    this.layer.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const ratio = Math.min(3, Math.max(0.005, this.scale * factor)) / this.scale;
    this.scale *= ratio;
    this.pan((x - this.x) * (1 - ratio), (y - this.y) * (1 - ratio));
  }

  // Show all these places. If that takes a scale below `least`, show the first and what is near it.
  fit(places, least = 0) {
    const axes = [
      ["x", "width", this.canvas.clientWidth],
      ["y", "height", this.canvas.clientHeight],
    ].map(([start, size, room]) => ({
      start,
      room: room - 2 * BORDER,
      low: Math.min(...places.map((place) => place[start])),
      high: Math.max(...places.map((place) => place[start] + place[size])),
      first: places[0][start] + places[0][size] / 2,
    }));
    this.scale = Math.max(
      least,
      0.005,
      Math.min(1.1, ...axes.map(({ room, low, high }) => room / (high - low))),
    );
    for (const { start, room, low, high, first } of axes) {
      const half = Math.min(room / this.scale, high - low) / 2;
      const centre = Math.max(low + half, Math.min(high - half, first));
      this[start] = BORDER + room / 2 - centre * this.scale;
    }
    this.pan(0, 0);
  }

  // Move only if it is out of sight, or too small to read. Of a large box, show the title.
  show({ x, y, width, height }) {
    const { clientWidth, clientHeight } = this.canvas;
    const isSmall = this.scale < READABLE;
    if (isSmall) this.scale = 1;
    const shift = (start, size, room) => {
      const shown = Math.min(size, room - 2 * BORDER);
      return isSmall || start < 0 || start + shown > room ? (room - shown) / 2 - start : 0;
    };
    this.pan(
      shift(this.x + x * this.scale, width * this.scale, clientWidth),
      shift(this.y + y * this.scale, height * this.scale, clientHeight),
    );
  }
}
