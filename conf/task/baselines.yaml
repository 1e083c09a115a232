# Classical classifiers of the one part in a picture, cross-validated. The best is saved.
name: baselines
classifiers: [logistic_regression, knn, decision_tree, random_forest, naive_bayes, svm]
features: [local, backbone]  # local alone needs no download
crop_px: 64
either_polarity: true  # invert a picture whose middle is brighter than its rim
folds: 12
sizes: [2, 5, 10, 20, 50]  # examples of a class, for the plots
gains: [0.5, 0.75, 1.25, 1.5]  # brightness, for the plot of drift
optimizer: none
