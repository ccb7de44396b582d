"""What rebuilds the default model. None of it ships in the package."""
