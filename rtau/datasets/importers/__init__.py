"""Other data sets' labels, turned into rtau's label file."""
