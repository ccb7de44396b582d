"""The dashboard: a page that reads the browser's camera or a dropped video, and the server behind it.

`page_server` listens, `guard` decides who may come in, and `app` gives each browser tab a `Tab`. A tab answers the
requests of `protocol`, and has one session at a time: a `CameraSession` or a `VideoSession`. The page is in `static`.
Frames go over the socket, and files over HTTP through the tab's `Transfers`.
"""
