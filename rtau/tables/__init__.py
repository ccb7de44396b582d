"""Results as files: writing the result and events tables, and reading them back."""
