dependencies:
  - python=3.7
  - tensorflow=2.1
