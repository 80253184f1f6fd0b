np = 4  # processes
