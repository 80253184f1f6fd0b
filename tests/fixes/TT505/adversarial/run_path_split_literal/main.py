import runpy
print(runpy.run_path("tr" "ain.py")["total"])
