"""Training the shape models, experts and regressors."""
