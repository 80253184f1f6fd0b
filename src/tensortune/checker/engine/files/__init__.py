"""Find the projects and source files that a run covers."""
