# In two dimensions, so that the run's page shows the landscape itself. The rest is as in the competitions' instance F2.
name: race on Generalized Moving Peaks
seed: 1
problem: {kind: gmpb, instance: F2, dimensions: 2}
learner: {kind: race, informed: true}
