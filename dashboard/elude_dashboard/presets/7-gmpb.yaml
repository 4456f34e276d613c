name: Generalized Moving Peaks
notes: Our learner on instance F2 of the CEC competitions' benchmark.
problem:
  kind: gmpb
  instance: F2
learner:
  kind: race
  informed: true
