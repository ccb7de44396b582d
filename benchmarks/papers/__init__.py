"""The experiments of the KJRE and OSVR papers, on the data folder. README.md has their results."""
