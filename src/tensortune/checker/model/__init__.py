"""The whole project, and the questions that rules can ask of it."""
