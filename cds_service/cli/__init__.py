"""The command line. Commands use lazy imports, so that --help starts quickly."""
