// The browser's camera, sent to the server a frame at a time.

const LONG_SIDE = 480;
const STAMP_BYTES = 8;
const REASONS = {
  NotAllowedError: "The browser is not allowed to use the camera. Allow it in the address bar, and try again.",
  NotFoundError: "No camera was found. Plug one in, or use the simulator.",
  NotReadableError: "The camera would not start. Close any other program that is using it.",
};

export class Webcam {
  #waiting = [];
  #stream;
  #isStopped = false;

  constructor(video) {
    this.video = video;
    /** How many frames may await an answer. Few keep the scores fresh, and many keep a take whole. */
    this.window = 2;
  }

  /** Resolves to the frames' rate and size. */
  async open(onended) {
    const video = { width: 640, height: 480, frameRate: 30 };
    this.#stream = await navigator.mediaDevices.getUserMedia({ video }).catch((error) => {
      throw new Error(REASONS[error.name] ?? `The camera failed: ${error.message}`);
    });
    if (this.#isStopped) return this.stop();
    const [track] = this.#stream.getVideoTracks();
    track.onended = onended;
    this.video.srcObject = this.#stream;
    await this.video.play();
    const { videoWidth, videoHeight } = this.video;
    const scale = Math.min(LONG_SIDE / Math.max(videoWidth, videoHeight), 1);
    const even = (side) => 2 * Math.round((side * scale) / 2); // Video codecs need even sides.
    this.format = { rate: Math.round(track.getSettings().frameRate || 30), width: even(videoWidth), height: even(videoHeight) };
    return this.format;
  }

  send(socket) {
    const { width, height } = this.format;
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    const message = new Uint8Array(STAMP_BYTES + 4 * width * height);
    const onFrame = (now, { captureTime = now }) => {
      if (this.#isStopped) return;
      this.video.requestVideoFrameCallback(onFrame);
      if (this.#waiting.length >= this.window) return;
      context.drawImage(this.video, 0, 0, width, height);
      message.set(context.getImageData(0, 0, width, height).data, STAMP_BYTES);
      new DataView(message.buffer).setFloat64(0, captureTime / 1000, true);
      this.#waiting.push(captureTime / 1000);
      socket.send(message);
    };
    this.video.requestVideoFrameCallback(onFrame);
  }

  answered(stamp) {
    this.#waiting = this.#waiting.filter((waiting) => waiting > stamp);
  }

  stop() {
    this.#isStopped = true;
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
  }
}
