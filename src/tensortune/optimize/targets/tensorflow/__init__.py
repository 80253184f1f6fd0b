"""SavedModels and frozen graphs. All but `plan` run in a child process."""
