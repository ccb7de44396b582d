"""From frames to results. `estimator` is the public class, and `stages` is the path that each frame takes."""
