// One connection to the box, which sends the tablet's view and the level of sound.

const SILENCE_MS = 4000;

/** `closed` resolves when the box hangs up or falls silent, as it does when Wi-Fi drops. */
export function connect(onUpdate) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live`);
  const { promise: closed, resolve } = withResolver();
  let beat = 0;
  let watchdog = setTimeout(close, SILENCE_MS);

  function close() {
    clearTimeout(watchdog);
    socket.onmessage = null;
    socket.close();
    resolve();
  }

  socket.onclose = close;
  socket.onmessage = ({ data }) => {
    const update = JSON.parse(data);
    beat = update.beat;
    clearTimeout(watchdog);
    watchdog = setTimeout(close, SILENCE_MS);
    onUpdate(update);
  };

  function send(press) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ ...press, beat }));
  }

  return { send, close, closed };
}

function withResolver() {
  let resolve;
  const promise = new Promise((done) => (resolve = done));
  return { promise, resolve };
}

export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
