"""What the commands share: their results, child processes, files, errors and number formats."""
