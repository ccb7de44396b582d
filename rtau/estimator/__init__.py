"""From frames to results. `estimator` is the public class, and `frame_queue` is the path that each frame takes."""
