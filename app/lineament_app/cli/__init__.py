"""The commands. Each imports its heavy libraries only when it runs, so that `--help` is quick."""
