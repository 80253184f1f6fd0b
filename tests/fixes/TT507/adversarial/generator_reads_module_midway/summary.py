import box
import report

last = box.items[-1]
for line in report.lines():
    print(line)
last = None
