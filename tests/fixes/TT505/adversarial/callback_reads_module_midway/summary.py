import box
import report

last = box.items[-1]
list(map(report.show, [1]))
last = last.item()
