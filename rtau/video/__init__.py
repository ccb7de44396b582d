"""Files, images, cameras and streams as timed frames. Start reading at `sources.frames`.

The modules that import PyAV must themselves be imported late: with some Linux wheels, importing `av` before the first
`cv2.imshow` freezes the window.
"""
