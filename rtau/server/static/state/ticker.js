// A worker's timer, which a browser does not slow down in a hidden tab. It is sent the milliseconds between ticks.

onmessage = ({ data: intervalMs }) => {
  setInterval(() => postMessage(null), intervalMs);
};
