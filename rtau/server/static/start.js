// Starts the page, or says that the browser is too old for it. So this file keeps to what any browser can read.

(function () {
  // The newest of all that the page uses. A browser that has these has the rest.
  var isRecent =
    window.Promise &&
    Promise.withResolvers &&
    CanvasRenderingContext2D.prototype.reset &&
    HTMLVideoElement.prototype.requestVideoFrameCallback;
  if (isRecent) {
    var script = document.createElement("script");
    script.type = "module";
    script.src = "main.js";
    document.head.appendChild(script);
  } else {
    document.getElementById("too-old").hidden = false;
    document.querySelector("main").hidden = true;
    document.querySelector("header .row").hidden = true;
  }
})();
