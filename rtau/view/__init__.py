"""Pictures of results: the live window, the annotated video, the terminal's bars and the plot."""
